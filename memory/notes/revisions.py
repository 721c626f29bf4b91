"""Builds revisions, and checks what every revision must satisfy, whichever way it arrives."""

from datetime import datetime
from uuid import UUID

from audit.proof.rows import Value
from heartwood.actor import Actor
from heartwood.errors import Invalid, TooLarge
from judge.egress.patterns import secret_kinds
from memory.access import Access
from memory.models import Revision
from memory.notes.labels import MAX_SUPERSEDED, MAX_TAG_CHARS, MAX_TAGS, Labels, check_protection
from memory.text.bodies import title_from, unstorable
from memory.text.keywords import label_key, term_key

MAX_BODY_BYTES = 1024 * 1024
# Well inside what Python and both databases can convert between time zones.
YEARS = range(100, 9000)
MAX_CHARS = {
    "title": 300,
    "category": 200,
    "subject": 200,
    "thread": 200,
    "source": 1000,
    "properties": 65_536,
}


def fingerprint(body: str) -> int:
    return term_key(" ".join(body.split()))


def new_revision(
    actor: Actor,
    *,
    note_id: UUID,
    previous: Revision | None,
    title: str,
    body: str,
    properties: str,
    labels: Labels,
    now: datetime,
) -> Revision:
    check_protection(actor, labels, previous)
    tags = [tag.strip() for tag in labels.get("tags", []) if tag.strip()]
    revision = Revision(
        note_id=note_id,
        number=previous.number + 1 if previous else 1,
        author_id=actor.user_id,  # type: ignore[misc]  # An Access always has a user.
        agent_name=actor.agent_name,
        token_id=actor.token_id,
        created_at=now,
        title=title.strip() or title_from(body),
        body=body,
        properties=properties,
        **{**labels, "tags": tags, "supersedes": list(map(str, labels.get("supersedes", [])))},
    )
    _check_text(revision)
    _check_labels(revision)
    first_spellings = {label_key(tag): tag for tag in reversed(tags)}
    revision.tags = [tag for tag in dict.fromkeys(tags) if first_spellings[label_key(tag)] == tag]
    revision.supersedes = list(dict.fromkeys(revision.supersedes))
    revision.fingerprint = fingerprint(body)
    return revision


def check_size(body: str) -> None:
    if len(body) > MAX_BODY_BYTES or len(body.encode(errors="replace")) > MAX_BODY_BYTES:
        raise TooLarge.about("body", "A note may hold at most 1 MiB. Split it into several.")


def _check_text(revision: Revision) -> None:
    texts = {name: getattr(revision, name) for name in (*MAX_CHARS, "body")}
    for name, text in (texts | {"tags": " ".join(revision.tags)}).items():
        if problem := unstorable(text):
            raise Invalid.about(name, problem)
    if not revision.body.strip():
        raise Invalid.about("body", "A note cannot be empty.")
    check_size(revision.body)
    for name, limit in MAX_CHARS.items():
        if len(texts[name]) > limit:
            raise Invalid.about(name, f"Use at most {limit} characters.")


def _check_labels(revision: Revision) -> None:
    if len(revision.tags) > MAX_TAGS or any(len(tag) > MAX_TAG_CHARS for tag in revision.tags):
        raise Invalid.about("tags", f"Use at most {MAX_TAGS}, of {MAX_TAG_CHARS} characters each.")
    for name in ("occurred_at", "expires_at"):
        if (moment := getattr(revision, name)) and moment.year not in YEARS:
            raise Invalid.about(name, f"The year must be from {YEARS[0]} to {YEARS[-1]}.")
    if len(revision.supersedes) > MAX_SUPERSEDED:
        raise Invalid.about("supersedes", f"Name at most {MAX_SUPERSEDED} notes.")


def origin_of_text(access: Access, revision: Revision) -> Revision:
    """The revision that gave it its words. Any after that changed only labels, such as by a pin."""
    earlier = access.revisions().filter(note_id=revision.note_id, number__lte=revision.number)
    in_other_words = earlier.exclude(fingerprint=revision.fingerprint, title=revision.title)
    last = in_other_words.order_by("-number").values_list("number", flat=True).first()
    since = earlier.filter(number__gt=last or 0).select_related("author").defer("body")
    return since.order_by("number").first() or revision


def commitment(revision: Revision, space_id: UUID) -> dict[str, Value]:
    """What a write's chain row says about a revision."""
    return {
        "note_id": str(revision.note_id),
        "revision": revision.number,
        "space_id": str(space_id),
        "digest": revision.digest(),
    }


def secrets_in(revision: Revision) -> list[str]:
    """The kinds of secret that its text and labels seem to hold, never the secrets themselves."""
    kinds = {kind for text in revision.texts() for kind in secret_kinds(text)}
    return sorted(kind.replace("_", " ") for kind in kinds)
