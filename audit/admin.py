"""The list of a chain's rows."""

from datetime import UTC, date, datetime, time
from typing import Any, cast
from uuid import UUID

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import capfirst

from audit.chain.hashed_rows import HashedRow, hashed_rows
from audit.console.chain import LARGEST_SEQ, status_of
from audit.console.sentences import sentences
from audit.events import all_events
from audit.ids import AN_ID, id_in
from audit.models import Entry
from heartwood.admin import ScopedModelAdmin
from heartwood.console.requests import ConsoleRequest
from heartwood.models import Organization

ROWS_A_PAGE = 50
# A recall's row and the judge's rows are filed under different IDs, and name each other by these.
LINKS = ("recall_id", "decision_id")


class ChainFilters(forms.Form):
    q = forms.CharField(required=False)
    event = forms.ChoiceField(required=False)
    member = forms.ChoiceField(required=False)
    day = forms.DateField(required=False, widget=forms.DateInput({"type": "date"}))
    before = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_SEQ)

    def __init__(self, data: Any, organization: Organization, entries: QuerySet[Entry]) -> None:
        super().__init__(data)
        self._log_id, self._entries = organization.id, entries
        members = organization.memberships.order_by("user__username")
        phrases = [(name, str(capfirst(event.phrase))) for name, event in all_events().items()]
        self._offer("event", "Any event", sorted(phrases, key=lambda choice: choice[1]))
        self._offer("member", "Anyone", list(members.values_list("user_id", "user__username")))
        for name, label in {"event": "Event", "member": "Member", "day": "Day, in UTC"}.items():
            self.fields[name].widget.attrs["aria-label"] = label

    def clean_q(self) -> int | UUID | None:
        if not (text := self.cleaned_data["q"].strip("\"'#")):
            return None
        if text.isdecimal() and len(text) < len(str(LARGEST_SEQ)):
            return int(text)
        if found := id_in(text):
            return found
        raise forms.ValidationError(
            "Enter a whole ID or a row's number. The chain holds no text to search."
        )

    @property
    def is_filtering(self) -> bool:
        return any(self.data.get(name) for name in self.fields)

    def takes_in(self, seq: int) -> bool:
        """Whether the list would hold this row, whatever the row says."""
        if not self.is_valid() or set(self.changed_data) - {"before"}:
            return False
        return (before := self.cleaned_data["before"]) is None or seq < before

    def entries(self) -> QuerySet[Entry]:
        """Newest first."""
        if not self.is_valid():
            return self._entries.none()
        given = self.cleaned_data
        conditions = [self._looking_up(given["q"])]
        if given["event"]:
            conditions.append(Q(event=given["event"]))
        if given["member"]:
            conditions.append(Q(user_id=given["member"]))
        if given["day"]:
            conditions.append(Q(time__range=_whole_day(given["day"])))
        if given["before"] is not None:
            conditions.append(Q(seq__lt=given["before"]))
        return self._entries.filter(*conditions).order_by("-seq")

    def _looking_up(self, wanted: int | UUID | None) -> Q:
        if wanted is None:
            return Q()
        if isinstance(wanted, int):
            return Q(seq=wanted)
        filed = hashed_rows(self._log_id, self._entries.filter(ref=wanted)[:20])
        if not filed:
            # Any other ID, such as a note's, has no index.
            return Q(row__contains=str(wanted))
        linked = [str(each.data.get(key)) for each in filed for key in LINKS]
        return Q(ref__in={wanted, *filter(AN_ID.fullmatch, linked)})

    def _offer(self, name: str, anything: str, choices: list[tuple[Any, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [("", anything), *choices]


def _whole_day(day: date) -> tuple[datetime, datetime]:
    return datetime.combine(day, time.min, UTC), datetime.combine(day, time.max, UTC)


@admin.register(Entry)
class ChainAdmin(ScopedModelAdmin[Entry]):
    """Pages by row number. Admin's own paging would count and skip up to millions of rows."""

    def scope(self, request: ConsoleRequest) -> QuerySet[Entry]:
        return Entry.objects.filter(log_id=request.organization.id)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        request = cast(ConsoleRequest, request)
        filters = ChainFilters(request.GET, request.organization, self.scope(request))
        log_id, status = request.organization.id, status_of(request)
        rows = hashed_rows(log_id, filters.entries()[: ROWS_A_PAGE + 1])
        bad_seq = status["health"].bad_seq
        context = {
            "filters": filters,
            "sentences": sentences(log_id, rows[:ROWS_A_PAGE]),
            "older_than": rows[-2].seq if len(rows) > ROWS_A_PAGE else None,
            # A row that was removed cannot be marked, so its place is: above the next one shown.
            "gap_above": _below_gap(bad_seq, rows, filters),
        }
        return render(request, "console/chain/page.html", context | status)


def _below_gap(bad_seq: int | None, rows: list[HashedRow], filters: ChainFilters) -> int | None:
    if bad_seq is None or not filters.takes_in(bad_seq):
        return None
    nearest = next((row.seq for row in rows if row.seq <= bad_seq), bad_seq)
    return None if nearest == bad_seq else nearest
