"""Turns a board into what the templates draw, for real notes and the lesson alike."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import reswap

from heartwood.console.requests import ConsoleRequest
from memory.console.inspector import replay
from memory.console.inspector.forms import SettingsForm
from memory.console.inspector.wording import (
    Headline,
    advice_for,
    changes_between,
    control_of,
    phrases_for,
)
from memory.inspector.board import Board, BoardNote
from memory.recall.support import WEAK_SUPPORT

CARDS = 9


@dataclass(frozen=True, kw_only=True)
class Card:
    """A row with its place on the page. Its outcome appears at `second` of the replay."""

    row: BoardNote
    second: float
    control: str
    control_label: str
    fix_label: str
    fix_values: str
    lasting_label: str
    lasting_values: str
    advice: str

    @property
    def tone(self) -> str:
        return "green" if self.row.slot else "red" if self.row.needed else ""


def describe_run(
    board: Board, form: SettingsForm, *, headline: Headline, answer: str
) -> dict[str, Any]:
    events = replay.events_of(board, headline, answer)
    seconds = {row.note_id: event.second for event in events for row in event.rows}
    entries = [_entry(board, row, form, seconds[row.note_id]) for row in board.rows]
    best = board.best_match
    to_fix = board.missed if board.needed else [best] if best and best.cause else []
    # The board keeps every needed note, and fills up with the best of the rest.
    others = [row for row in board.rows if not row.needed][: max(CARDS - len(board.needed), 0)]
    return {
        "board": board,
        "headline": headline,
        "answer": answer,
        "entries": entries,
        "cards": [each for each in entries if each.row.needed or each.row in others],
        "tray": [each for each in entries if each.row.slot],
        "to_fix": [each for each in entries if each.row in to_fix],
        "ageing": [row for row in board.tray if row.needed and row.too_old_from],
        "dropped": len(entries) - len(board.tray),
        # The headline says this itself.
        "warnings": [each for each in board.outcome.warnings if each != WEAK_SUPPORT],
        "was_read": bool(board.read),
        "events": events,
        "stages": replay.STAGES,
        "scored_second": replay.SCORED,
        "end_second": replay.END,
        "dropped_by": Counter(each.control for each in entries),
        "missed_by": Counter(each.control for each in entries if each.row.is_missed),
    }


def respond(request: ConsoleRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """The whole page, or for htmx the run and what stands beside each control."""
    form: SettingsForm = context["form"]
    run = context.get("run") or {}
    context["remarks"] = {
        field.name: {
            "field": field,
            "dropped": run.get("dropped_by", {}).get(field.name),
            "missed": run.get("missed_by", {}).get(field.name),
        }
        for field in form.visible_fields()
    }
    if not request.htmx:
        return render(request, template, context)
    response = render(request, "console/inspector/update.html", context)
    # While a setting is being corrected, the last run and its marks stay where they are.
    return reswap(response, "none") if form.errors else response


def _entry(board: Board, row: BoardNote, form: SettingsForm, second: float) -> Card:
    control = control_of(row, board)
    changes, lasting = (
        changes_between(board.outcome.question, fix) if fix else {}
        for fix in (row.fix, row.lasting_fix)
    )
    return Card(
        row=row,
        second=second,
        control=control,
        control_label=str(form[control].label) if control else "",
        fix_label=", ".join(phrases_for(changes)),
        fix_values=json.dumps(changes),
        lasting_label=", ".join(phrases_for(lasting)),
        lasting_values=json.dumps(lasting),
        advice=advice_for(row),
    )
