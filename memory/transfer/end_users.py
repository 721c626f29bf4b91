"""Imports another system's memories for an app, each into the space of its `user_id`."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from django.db import transaction

from heartwood.actor import Actor
from heartwood.errors import NotFound
from heartwood.models import Membership
from memory.access import Access, access_for_member, apps_of, for_end_user
from memory.accounts.end_users import make_room
from memory.authentication import END_USER_ID
from memory.index.embedder import Embedder
from memory.models import MAX_END_USER_ID_CHARS, PERSONAL, App, EndUser, Import
from memory.text.properties import in_words
from memory.transfer.entries import ImportEntry
from memory.transfer.files import read_portions
from memory.transfer.formats.records import plain_key
from memory.transfer.importing import Progress, carry_out
from memory.transfer.options import Options
from memory.transfer.plans import Plan, plan_entries
from memory.transfer.previewing import preview_import
from memory.transfer.report import ImportReport, Result
from memory.transfer.sources import Source

NO_ID = "It has no user_id, so it is no end user's."
BAD_ID = f"Its user_id must be 1 to {MAX_END_USER_ID_CHARS} printable ASCII characters."


@dataclass(frozen=True, kw_only=True)
class AppImport:
    """It is previewed or carried out once. `entries` are by the app's ID for their end user."""

    membership: Membership
    app: App
    options: Options
    entries: dict[str, list[ImportEntry]]
    report: ImportReport

    def preview(self, progress: Progress) -> ImportReport:
        step = progress(sum(map(len, self.entries.values())))
        for name in self.entries:
            if known := _find(self.app, name):
                access = access_for_member(self.membership, known.id)
            else:
                access = for_end_user(access_for_member(self.membership), uuid.uuid4(), None, None)
            preview_import(self._plan(name, access), lambda more: step)
        return self.report

    def carry_out(self, embedder: Embedder | None, progress: Progress) -> ImportReport:
        step = progress(sum(map(len, self.entries.values())))
        for name in self.entries:
            with transaction.atomic():
                end_user, _ = self.app.end_users.get_or_create(
                    digest=EndUser.digest_of(self.app.id, name), defaults={"name": name}
                )
                make_room(access_for_member(self.membership, end_user.id))
                run = Import.objects.create(user_id=self.membership.user_id, space_id=end_user.id)
            try:
                plan = self._plan(name, access_for_member(self.membership, end_user.id))
                carry_out(plan, run, embedder=embedder, progress=lambda more: step)
            finally:
                run.delete()  # No page shows it, as it is one of thousands.
        self.report.import_id = None
        return self.report

    def _plan(self, name: str, access: Access) -> Plan:
        return plan_entries(
            membership=self.membership,
            access=access,
            space=PERSONAL,
            read=[self.entries[name]],
            options=self.options,
            report=self.report,
        )


def plan_for_app(
    *, membership: Membership, app_name: str, sources: Iterable[Source], options: Options
) -> AppImport:
    app = apps_of(Actor.person(membership)).filter(name=app_name).first()
    if app is None:
        raise NotFound(f"{membership} has no app {app_name!r}. create_token --app makes one.")
    options, report = replace(options, zone=ZoneInfo(membership.user.timezone)), ImportReport()
    entries: dict[str, list[ImportEntry]] = defaultdict(list)
    for portion in read_portions(
        sources, user_id=membership.user_id, options=options, report=report
    ):
        for entry in portion:
            if END_USER_ID.fullmatch(name := _take_owner(entry, report)):
                entries[name].append(entry)
            else:
                report.add(Result.FAILED, entry.where, BAD_ID if name else NO_ID)
    for name in list(entries):
        if (known := _find(app, name)) and known.erased_at:
            for entry in entries.pop(name):
                report.add(Result.SKIPPED, entry.where, "Its end user was erased in the last day.")
    return AppImport(
        membership=membership, app=app, options=options, entries=entries, report=report
    )


def _find(app: App, name: str) -> EndUser | None:
    return app.end_users.filter(digest=EndUser.digest_of(app.id, name)).first()


def _take_owner(entry: ImportEntry, report: ImportReport) -> str:
    """Takes the ID out of the note, where it is no longer needed to tell whose that is."""
    keys = [key for key in entry.properties if plain_key(key) == "userid"]
    given = [in_words(entry.properties.pop(key)) for key in keys]
    for key in keys:
        del report.other_keys[key]
    name = (entry.owner or next(iter(given), "")).strip()
    if entry.labels.get("subject") == name:
        del entry.labels["subject"]
    if entry.owner and entry.title.startswith(f"{entry.owner}: "):
        entry.title = ""
    entry.former = None  # No earlier release stored it for an end user.
    return name
