"""Reads an import's files and finds their notes. Nothing is written."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Max

from heartwood.db.batches import batches
from heartwood.models import Membership
from memory.access import Access, OpenSpace, access_for_member
from memory.models import ImportRecord
from memory.text.bodies import unstorable
from memory.transfer.entries import ImportEntry
from memory.transfer.files import read_portions
from memory.transfer.matching import Match, match_entries
from memory.transfer.namesakes import Versions, find_versions
from memory.transfer.options import Options
from memory.transfer.report import ImportReport, Result
from memory.transfer.sources import Bundle, Source


@dataclass(frozen=True, kw_only=True)
class Portion:
    """Entries that were read together, and the notes that they continue."""

    entries: list[ImportEntry]
    matches: dict[ImportEntry, Match]
    versions: Versions
    # By how many notes the import is now thought to be larger than before.
    more: int


@dataclass(frozen=True, kw_only=True)
class Plan:
    """It is previewed or carried out once, which completes its `report`.

    Each portion is read only when it is asked for, so a large import need not fit in memory.
    """

    membership: Membership
    access: Access
    space: OpenSpace
    options: Options
    portions: Iterable[Portion]
    # The notes that an entry has matched or become. No later one may match them.
    taken: set[UUID]
    # Any later record is this import's own, or that of one which runs at the same time.
    newest_record: int
    report: ImportReport


@dataclass(frozen=True, kw_only=True)
class WholePlan:
    """A plan that is small enough to be read to its end before anything is done.

    `state` changes with anything that could make the import differ from its preview.
    """

    plan: Plan
    # The current revisions of the matched notes that are not in the trash.
    revision_ids: dict[UUID, UUID]
    state: str
    is_empty: bool


def plan_import(
    *, membership: Membership, space: str | None, sources: Iterable[Source], options: Options
) -> Plan:
    access = access_for_member(membership)
    options, report = replace(options, zone=ZoneInfo(access.timezone)), ImportReport()
    read = read_portions(sources, user_id=membership.user_id, options=options, report=report)
    return plan_entries(
        membership=membership, access=access, space=space, read=read, options=options, report=report
    )


def plan_entries(
    *,
    membership: Membership,
    access: Access,
    space: str | None,
    read: Iterable[list[ImportEntry]],
    options: Options,
    report: ImportReport,
) -> Plan:
    target = access.space_to_write(space)
    taken, bundle_keys, foreseen = set[UUID](), dict[Bundle, str](), 0

    def portion_of(entries: list[ImportEntry]) -> Portion:
        nonlocal foreseen
        entries = [entry for entry in entries if _is_storable(entry, report)]
        versions = find_versions(access, target.id, entries, options.namesakes, bundle_keys)
        matches = match_entries(access, target.id, entries, versions.earlier, taken)
        if space is None:
            entries = _without_notes_of_other_spaces(access, entries, matches, report)
        more, foreseen = len(entries) + report.to_come - foreseen, report.to_come
        return Portion(entries=entries, matches=matches, versions=versions, more=more)

    return Plan(
        membership=membership,
        access=access,
        space=target,
        options=options,
        portions=map(portion_of, read),
        taken=taken,
        newest_record=ImportRecord.objects.aggregate(id=Max("id", default=0))["id"],
        report=report,
    )


def read_whole(plan: Plan) -> WholePlan:
    portions = list(plan.portions)
    matches = [portion.matches.get(entry) for portion in portions for entry in portion.entries]
    note_ids = [match.note_id if match else None for match in matches]
    current: dict[UUID, UUID] = {}
    for ids in batches(list(filter(None, note_ids))):
        current.update(plan.access.notes().filter(id__in=ids).values_list("id", "current_id"))
    revisions = [(each, each and current.get(each)) for each in note_ids]
    state = (plan.space.id, plan.access.actor.clearance, plan.options, revisions)
    return WholePlan(
        plan=replace(plan, portions=portions),
        revision_ids=current,
        state=hashlib.sha256(ascii(state).encode()).hexdigest(),
        is_empty=not matches and not plan.report.counts,
    )


def _is_storable(entry: ImportEntry, report: ImportReport) -> bool:
    """JSON and YAML can spell characters that are not text. They cannot even be compared."""
    texts = [entry.body, entry.title, entry.properties_json, *entry.labels.get("tags", [])]
    if problem := next(filter(None, map(unstorable, texts)), None):
        report.add(Result.FAILED, entry.where, problem)
    return not problem


def _without_notes_of_other_spaces(
    access: Access,
    entries: list[ImportEntry],
    matches: dict[ImportEntry, Match],
    report: ImportReport,
) -> list[ImportEntry]:
    """Forgetting to name the space must not copy a project's export into the personal space."""
    homes: dict[UUID | None, UUID] = {}
    for ids in batches([each.note_id for each in entries if each.note_id and each not in matches]):
        homes.update(access.notes(trashed=None).filter(id__in=ids).values_list("id", "space_id"))
    for entry in entries:
        if entry.note_id in homes:
            slug = access.space_by_id(homes[entry.note_id]).slug
            message = (
                f"It is a note of {slug}. Name that space to update it, or another to copy it."
            )
            report.add(Result.FAILED, entry.where, message)
            report.other_spaces[slug] += 1
    return [entry for entry in entries if entry.note_id not in homes]
