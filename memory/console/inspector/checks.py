"""A member's recall checks: what is shown of one, running them, and the failing ones on Home."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator

from heartwood.console import home
from heartwood.console.requests import Audience, ConsoleRequest
from memory.access import Access, access_for_member
from memory.console.agents import is_live, own_tokens
from memory.console.inspector.wording import changes_between, count, phrases_for
from memory.inspector.causes import CAUSES, describe_cause
from memory.inspector.checks import delete_check, own_checks, question_of, run_checks, stale_among
from memory.inspector.suggestions import too_old_from
from memory.models import CheckState, Note, RecallCheck
from memory.recall.confirmations import latest_confirmation
from memory.recall.question import Question

ON_HOME = 3
UNAVAILABLE = "A note that it needs is no longer available to you."


@dataclass(frozen=True)
class Summary:
    """A check as its owner may see it now. `needs` pairs each note with why it was dropped."""

    check: RecallCheck
    settings: list[str]
    needs: list[tuple[Note, str]]
    lacks_a_note: bool
    # It passed, but notes or rights have changed since.
    is_waiting: bool
    # When the first of its needed notes will pass its maximum age.
    fails_from: datetime | None

    @property
    def cause(self) -> str:
        causes = [f"“{note.current.title}”: {why}." for note, why in self.needs if why]
        return " ".join(causes + [UNAVAILABLE] * self.lacks_a_note)


def run(request: ConsoleRequest) -> HttpResponse:
    states = [each.check.state for each in run_checks(own_checks(request.membership))]
    passing, failing = states.count(CheckState.PASSING), states.count(CheckState.FAILING)
    said = f"Ran {count(passing + failing, 'check')}: {failing} failed."
    if stopped := states.count(CheckState.STOPPED):
        said += f" {count(stopped, 'check')} could not run, for want of a live token."
    messages.add_message(
        request, messages.WARNING if failing or stopped else messages.SUCCESS, said
    )
    return redirect("admin:checks")


def delete(request: ConsoleRequest, check_id: UUID) -> HttpResponse:
    delete_check(membership=request.membership, check_id=check_id)
    messages.success(request, "Check deleted.")
    return redirect("admin:checks")


@home.attention(Audience.MEMBERS)
def failing_checks(request: ConsoleRequest) -> Iterator[home.Attention]:
    failing = listed_checks(request).filter(state=CheckState.FAILING)
    first = list(failing[:ON_HOME])
    for each in summarize(request, first):
        yield home.Attention(
            title=f"A recall check fails: {Truncator(each.check.query).chars(120)}",
            detail=Truncator(each.cause).chars(300),
            url=reverse("admin:inspect_check", args=[each.check.id]),
            action="Inspect",
            tone="red",
            icon="checklist",
        )
    if len(first) == ON_HOME and (more := failing.count() - ON_HOME):
        yield home.Attention(
            title=count(more, "more failing check"),
            detail="The list gives the cause of each.",
            url=reverse("admin:checks"),
            tone="red",
            icon="checklist",
        )


@home.attention(Audience.MEMBERS)
def stopped_checks(request: ConsoleRequest) -> Iterator[home.Attention]:
    """A check that no longer runs has not passed, whatever it said last."""
    ended = own_tokens(request).exclude(is_live())
    if stopped := own_checks(request.membership).filter(token__in=ended).count():
        yield home.Attention(
            title=f"{count(stopped, 'recall check')} stopped running",
            detail="The token that asked was revoked or has expired. Choose another agent, or "
            "delete the check.",
            url=reverse("admin:checks"),
            icon="pause",
        )


def listed_checks(request: ConsoleRequest) -> QuerySet[RecallCheck]:
    """The states sort as failing, passing, stopped."""
    mine = own_checks(request.membership).select_related("token").prefetch_related("needs")
    return mine.order_by("state", "-created_at")


def summarize(request: ConsoleRequest, shown: Sequence[RecallCheck]) -> list[Summary]:
    if not shown:
        return []
    viewer = access_for_member(request.membership)
    notes = viewer.notes(trashed=None).select_related("current").defer("current__body")
    readable = notes.in_bulk({need.note_id for check in shown for need in check.needs.all()})
    waiting = stale_among(each for each in shown if each.state == CheckState.PASSING)
    summaries = []
    for check in shown:
        question = question_of(check, viewer)
        needs = [
            (note, need.reason and describe_cause(CAUSES[need.reason], question, note))
            for need in check.needs.all()
            if (note := readable.get(need.note_id))
        ]
        settings = phrases_for(changes_between(Question(query=check.query), question))
        lacks_a_note = len(needs) < len(check.needs.all())
        ends = _fails_from(viewer, question, [note for note, _ in needs])
        summaries.append(Summary(check, settings, needs, lacks_a_note, check.id in waiting, ends))
    return summaries


def _fails_from(viewer: Access, question: Question, needed: list[Note]) -> datetime | None:
    if question.filters.max_age_days is None:
        return None
    standing = (latest_confirmation(viewer, note, as_of=None) for note in needed)
    ends = (too_old_from(note.current.occurred_at, question, timezone.now()) for note in standing)
    return min(filter(None, ends), default=None)
