"""Blind spots as the pages show them: the wordings, the cause and the fix."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from uuid import UUID

from audit.models.retrieval import AuditedTool, BlindSpot, Hit, Variant
from audit.retrieval.summaries import top_variants
from heartwood.classification import Level
from memory.access import Access
from memory.console.audit.viewer import NoteLink, Titles
from memory.models import PERSONAL, Token
from memory.notes.revisions import MAX_CHARS
from memory.recall.outcomes import NOT_CURRENT, Reason
from memory.retrieval_audit.second_look import BELOW_THE_CUT

VARIANTS_READ = 5
WORDINGS_SHOWN = 4

# No new note can be given the ID that an agent asked for.
_NOTE_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Cause(StrEnum):
    NOTHING = "nothing"
    WEAK = "weak"
    CUT = "cut"
    CLOSE = "close"
    DROPPED = "dropped"
    OUTDATED = "outdated"


# By the lead's reason, which is empty for a note that was returned.
_CAUSES: dict[str, Cause] = {
    "": Cause.WEAK,
    BELOW_THE_CUT: Cause.CUT,
    Reason.IRRELEVANT: Cause.CLOSE,
}


@dataclass(frozen=True, kw_only=True)
class SpotRow:
    """`note` explains an open spot, and resolved a resolved one. `draft` fills in a new note.

    If no shared note can reach the end users who asked, `obstacle` says why.
    """

    spot: BlindSpot
    heading: str
    other_wordings: list[str]
    has_more_wordings: bool
    agents: str
    line_id: UUID
    cause: str
    note: NoteLink | None
    detail: str
    draft: list[tuple[str, str]]
    obstacle: str


@dataclass
class _Reach:
    """For a token that is limited to some spaces, `home` is one that its owner may write to.

    `projects` are those that it reads and its owner may write to.
    """

    home: str = ""
    projects: list[str] = field(default_factory=list)
    only_public: bool = False


def leads_of(spots: Sequence[BlindSpot]) -> Iterator[Hit]:
    return (spot.lead for spot in spots if spot.lead)


def spot_rows(access: Access, spots: Sequence[BlindSpot], titles: Titles) -> list[SpotRow]:
    variants = top_variants([spot.id for spot in spots], VARIANTS_READ)
    for spot in spots:
        # The owner's other agents may have asked more often, but the fix must reach the app.
        if spot.end_users and not any(each.end_user_id for each in variants.get(spot.id, ())):
            for variant in spot.variants.filter(end_user_id__isnull=False).defer("vector")[:1]:
                variants[spot.id].append(variant)
    token_ids = {each.token_id for group in variants.values() for each in group}
    reach = _reach(access, token_ids)
    # A spot has no variants if it was cleared a moment ago.
    return [_row(spot, variants[spot.id], titles, reach) for spot in spots if spot.id in variants]


def _row(
    spot: BlindSpot, variants: list[Variant], titles: Titles, reach: dict[UUID, _Reach]
) -> SpotRow:
    variants = sorted(variants, key=lambda variant: variant.time)
    asked = Counter[str]()
    for variant in variants:
        asked[variant.query] += variant.misses
    heading, *others = [query for query, _ in asked.most_common(WORDINGS_SHOWN)]
    note = titles.now(spot.lead["note_id"]) if spot.lead and titles.may_show(spot.lead) else None
    lead = spot.lead if note else None
    draft, obstacle = _draft(heading, variants, reach), ""
    if draft and (theirs := [each for each in variants if each.end_user_id]):
        project, obstacle = _project_for(theirs[-1], reach)
        draft = [] if obstacle else list((dict(draft) | {"space": project}).items())
    return SpotRow(
        spot=spot,
        heading=heading,
        other_wordings=others,
        has_more_wordings=sum(asked[query] for query in (heading, *others)) < spot.misses,
        agents=", ".join(dict.fromkeys(variant.agent_name for variant in variants)),
        line_id=variants[-1].line_id,
        cause=_cause(lead).value,
        note=note,
        detail=lead["detail"] if lead else "",
        draft=draft,
        obstacle=obstacle,
    )


def _cause(lead: Hit | None) -> Cause:
    if lead is None:
        return Cause.NOTHING
    if cause := _CAUSES.get(lead["reason"]):
        return cause
    is_outdated = lead["reason"] in NOT_CURRENT and lead["reason"] != Reason.FUTURE
    return Cause.OUTDATED if is_outdated else Cause.DROPPED


def _draft(
    heading: str, variants: list[Variant], reach: dict[UUID, _Reach]
) -> list[tuple[str, str]]:
    """A note that the latest ask would find: in its space, with the labels that it filtered by."""
    latest = variants[-1]
    # get_note finds nothing but the exact title that it asked for.
    titles = [heading, *(each.query for each in variants if each.tool == AuditedTool.OPEN)]
    if _NOTE_ID.fullmatch(titles[-1]):
        return []
    reaches = [reach[each.token_id] for each in variants if each.token_id in reach]
    fields = {
        "title": " ".join(titles[-1].split())[: MAX_CHARS["title"]],
        "space": latest.settings.get("space") or reach.get(latest.token_id, _Reach()).home,
        "classification": str(Level.PUBLIC.value)
        if any(each.only_public for each in reaches)
        else "",
        "note_class": latest.settings.get("class"),
        "occurred_at": latest.settings.get("as_of", "")[: len("2026-03-01T09:00")],
        "kind": latest.settings.get("kind"),
        "category": latest.settings.get("category"),
        "tags": ", ".join(latest.settings.get("tags", ())),
    }
    return [(name, value) for name, value in fields.items() if value]


def _project_for(variant: Variant, reach: dict[UUID, _Reach]) -> tuple[str, str]:
    """Where a note would reach every end user who asks like this, or else why it nowhere would."""
    asked = variant.settings.get("space")
    if asked == PERSONAL:
        return "", "The app asked only in the end user’s own space, which no shared note reaches."
    projects = reach.get(variant.token_id, _Reach()).projects
    if project := next((each for each in projects if asked in (None, each)), ""):
        return project, ""
    return "", "The app looked in no project space that you may write to."


def _reach(access: Access, token_ids: set[UUID]) -> dict[UUID, _Reach]:
    writable = {space.id: space.slug for space in access.spaces if space.can_write}
    tokens = Token.objects.filter(id__in=token_ids).values_list(
        "id", "clearance", "all_spaces", "spaces"
    )
    projects = {space_id: slug for space_id, slug in writable.items() if slug != PERSONAL}
    reach: dict[UUID, _Reach] = {}
    for token_id, clearance, all_spaces, space_id in tokens:
        its = reach.setdefault(token_id, _Reach(only_public=clearance == Level.PUBLIC))
        if space_id in writable and its.home != PERSONAL:
            its.home = writable[space_id]
        its.projects += [slug for id_, slug in projects.items() if all_spaces or id_ == space_id]
    return reach
