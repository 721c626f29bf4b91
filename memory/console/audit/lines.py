"""The history's filters, and its lines as the page shows them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from audit.models.retrieval import AuditedTool, Hit, Line, Verdict
from audit.retrieval.history import History
from audit.retrieval.retention import cutoff
from heartwood.console.requests import ConsoleRequest
from heartwood.db.cursor import Cursor
from heartwood.errors import Invalid
from memory.console.audit.viewer import EndUserLink, NoteLink, Titles, Viewer, url_of
from memory.recall.outcomes import Reason, Support
from memory.retrieval_audit.second_look import BELOW_THE_CUT

PAGE_SIZE = 15
HITS_SHOWN = 5
PERIODS = {"1": "Last 24 hours", "7": "Last 7 days", "30": "Last 30 days"}
ICONS = {AuditedTool.SEARCH: "search", AuditedTool.RECALL: "recall", AuditedTool.OPEN: "note"}

# A page has dozens of these, which a template renders several times more slowly.
_HIT = (
    '<li><a href="{}">{}</a><span class="badge amber">{}</span>'
    '<span class="badge">{}</span><span class="score" title="Score">{}</span></li>'
)
_SETTING_WORDS = {
    "kind": "kind {}",
    "max_age_days": "maximum age {} days",
    "include_superseded": "superseded notes included",
    "as_of": "as of {:.10}",
    "top_k": "top {}",
    "budget_words": "budget {:,} words",
    "on_missing": "the closest notes if none is relevant",
    "effort": "{} effort",
    "timezone": "time zone {}",
    "automatic": "automatic",
}


class HistoryFilters(forms.Form):
    tool = forms.ChoiceField(choices=AuditedTool.choices, required=False)
    agent = forms.CharField(required=False)
    days = forms.ChoiceField(label="Period", choices=PERIODS.items(), required=False)
    verdict = forms.ChoiceField(choices=Verdict.choices, required=False)
    end_user = forms.UUIDField(required=False)
    empty = forms.BooleanField(required=False)  # In older bookmarks.
    cursor = forms.CharField(required=False)

    def clean_cursor(self) -> Cursor | None:
        try:
            return Cursor.parse(text) if (text := self.cleaned_data["cursor"]) else None
        except ValueError:
            raise forms.ValidationError("This is no place in the history.") from None


def chosen_filters(request: ConsoleRequest) -> dict[str, Any]:
    form = HistoryFilters(request.GET)
    for name, problems in form.errors.items():
        raise Invalid(f"{form[name].label}: {problems[0]}")
    filters = form.cleaned_data
    return filters | {"verdict": Verdict.EMPTY.value} if filters.pop("empty") else filters


def history_for(viewer: Viewer, filters: dict[str, Any]) -> History:
    days = min(int(filters["days"] or viewer.retention_days), viewer.retention_days)
    return History(
        trail_id=viewer.trail_id,
        since=cutoff(days),
        tool=filters["tool"],
        agent_name=filters["agent"],
        verdict=filters["verdict"],
        end_user_id=filters["end_user"],
    )


@dataclass(frozen=True, kw_only=True)
class LineRow:
    line: Line
    end_user: EndUserLink | None
    icon: str
    tool: str
    heading: str
    labels: list[str]
    space: str
    outcome: str
    tone: str
    hits: SafeString
    unshown: int
    findings: str
    settings: str
    inspector_url: str
    receipt_url: str


def hits_shown(line: Line) -> Iterator[Hit]:
    """The top results, then the notes that a filter or the floor kept from being results."""
    yield from line.hits[:HITS_SHOWN]
    yield from (hit for hit in line.dropped if hit["reason"] != Reason.RANK)
    if line.lead and (line.lead["reason"] == BELOW_THE_CUT or not (line.hits or line.dropped)):
        yield line.lead


def line_row(line: Line, titles: Titles, end_user: EndUserLink | None) -> LineRow:
    hits = [(hit, note) for hit in hits_shown(line) if (note := titles.then(hit))]
    tool, given = AuditedTool(line.tool), line.settings
    heading, labels = line.query, [given.get("class"), given.get("category")]
    labels.append(given.get("automatic") and "automatic")
    if hits and not line.query:
        hit, opened = hits[0]
        heading, labels = opened.title, [hit["note_class"]]
    outcome, tone = _outcome(line)
    can_replay = heading and (end_user or not line.end_user_id)
    return LineRow(
        line=line,
        end_user=end_user,
        icon=ICONS[tool],
        tool=tool.label,
        heading=heading,
        labels=[label for label in labels if label],
        space=given.get("space", ""),
        outcome=outcome,
        tone=tone,
        hits=format_html_join("", _HIT, (_hit_parts(*each) for each in hits)),
        unshown=max(line.count - HITS_SHOWN, 0),
        findings=_findings(line),
        settings=settings_in_words(given),
        inspector_url=url_of("inspect_line", line.id) if can_replay else "",
        receipt_url="" if tool is AuditedTool.OPEN else url_of("receipt", line.id),
    )


def settings_in_words(given: dict[str, Any]) -> str:
    words = [form.format(given[name]) for name, form in _SETTING_WORDS.items() if name in given]
    return ", ".join([*(f"tag {tag}" for tag in given.get("tags", ())), *words])


def _hit_parts(hit: Hit, note: NoteLink) -> tuple[str, ...]:
    fate = "better, but cut" if hit["reason"] == BELOW_THE_CUT else "left out"
    left_out = hit["detail"] and f"{fate}: {hit['detail']}"
    score = "" if hit["score"] is None else f"{hit['score']:.2f}"
    return note.url, note.title, left_out, hit["note_class"], score


def _findings(line: Line) -> str:
    told = f"Evidence {line.evidence}" + (f", support {line.support}" if line.support else "")
    if line.missed and line.support == Support.STRONG:
        told += ", but on a second look nothing seems to answer"
    if line.missed and line.by_newcomer:
        told += ". They had no memory yet" + ("" if line.spot_id else ". It is no blind spot")
    return told


def _outcome(line: Line) -> tuple[str, str]:
    results = "1 result" if line.count == 1 else f"{line.count} results"
    if not line.missed:
        return results, ""
    if line.by_newcomer and not line.spot_id:
        return "No memory yet", ""
    if line.verdict != Verdict.EMPTY:
        return f"{results}, {line.verdict}", "amber"
    return (f"{line.count} closest" if line.count else results), "amber"
