"""The Pinned context page: a space's pins, and a preview of what an agent would load."""

import json
from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from heartwood.console.actions import Action
from heartwood.console.requests import ConsoleRequest, came_from
from heartwood.errors import Forbidden, Invalid, NotFound
from memory.access import Access, OpenSpace
from memory.authentication import access_for_token
from memory.console.actions import agent_actions, note_actions
from memory.console.agents import is_live, own_tokens
from memory.console.reach import tell_reach, why_closed
from memory.console.whose import access_of, end_user_of, memory_url, record_if_end_users, space_name
from memory.models import MAX_SET_NAME_CHARS, PERSONAL, Note, Pin, Token
from memory.notes.changes import Change, edit_note
from memory.pins import layout
from memory.pins.context import Context, PinnedNote, assemble_context, load_context
from memory.pins.visibility import grouped, pinned_among, visible_pins
from memory.recall.outcomes import Reason
from memory.recall.question import DEFAULT_BUDGET_WORDS, MAX_BUDGET_WORDS
from memory.tools.context import PinnedContext, reply_for

SUGGESTIONS = 6


class ContextForm(forms.Form):
    """The arguments of `load_context`, for one of the viewer's own agents."""

    budget = forms.IntegerField(label="Word budget", min_value=1, max_value=MAX_BUDGET_WORDS)

    def __init__(self, request: ConsoleRequest, access: Access) -> None:
        live = own_tokens(request).filter(is_live()).order_by("name")
        if end_user := end_user_of(request):
            live = live.filter(app=end_user.app_id)
        self.end_user_id = access.actor.end_user_id
        self.tokens = {str(token.id): token for token in live}
        defaults = {"agent": next(iter(self.tokens), ""), "budget": DEFAULT_BUDGET_WORDS}
        super().__init__(defaults | request.GET.dict(), label_suffix="")
        self.fields["agent"] = forms.ChoiceField(
            choices=[(key, token.name) for key, token in self.tokens.items()]
        )
        self.fields["only"] = forms.ChoiceField(
            label="Space",
            required=False,
            choices=[
                ("", "All"),
                *((space.slug, space_name(request, space.slug)) for space in access.spaces),
            ],
        )

    def call(self) -> dict[str, Any]:
        return {
            "access": access_for_token(self.tokens[self.cleaned_data["agent"]], self.end_user_id),
            "space": self.cleaned_data["only"] or None,
            "budget_words": self.cleaned_data["budget"],
        }


def pins(request: ConsoleRequest) -> HttpResponse:
    access = access_of(request, with_projects=True)
    space = _space(access, request.GET.get("space"))
    in_space = list(visible_pins(access).filter(space_id=space.id))
    everything = assemble_context(access=access, space=space.slug, budget_words=None)
    outcomes = {each.pinned.id: each for each in everything.pins}
    suggested = _suggestions(access, space, request.GET.get("q", ""))
    record_if_end_users(access, [*(each.pinned for each in everything.pins), *suggested])
    context = {
        "spaces": sorted(access.spaces, key=lambda each: each.slug != PERSONAL),
        "space": space,
        "groups": [
            [(pin, outcomes[pin.note_id]) for pin in group]
            for group in grouped(pin for pin in in_space if pin.note_id in outcomes)
        ],
        "words": everything.words,
        "set_names": _set_names(in_space),
        "max_name": MAX_SET_NAME_CHARS,
        "suggestions": suggested,
    }
    return render(request, "console/pins/page.html", context | _preview(request, access))


def suggestions(request: ConsoleRequest) -> HttpResponse:
    access = access_of(request, with_projects=True)
    space = _space(access, request.GET.get("space"))
    suggested = _suggestions(access, space, request.GET.get("q", ""))
    record_if_end_users(access, suggested)
    return render(request, "console/pins/suggestions.html", {"suggestions": suggested})


def reply(request: ConsoleRequest) -> HttpResponse:
    """The tool's very reply. It shows the notes' text, so it is recorded as the viewer's read."""
    access = access_of(request, with_projects=True)
    form = ContextForm(request, access)
    if not form.is_valid():
        raise Invalid("Choose one of your agents and a word budget.")
    call = form.call()
    loaded = load_context(**call, previewed_by=access.actor)
    result = PinnedContext().to_representation(reply_for(call["access"], loaded))
    context = {"reply": json.dumps(result, indent=2, ensure_ascii=False)}
    return render(request, "console/pins/reply.html", context)


def choose(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    access = access_of(request, with_projects=True)
    note = access.note(note_id)
    record_if_end_users(access, [note])
    slugs, places = (PERSONAL, access.space_by_id(note.space_id).slug), []
    for space in dict.fromkeys(_space(access, slug) for slug in slugs):
        in_space = list(visible_pins(access).filter(space_id=space.id))
        pin = next((each for each in in_space if each.note_id == note_id), None)
        places.append({"space": space, "pin": pin, "set_names": _set_names(in_space)})
    context = {
        "note": note,
        "places": places,
        "max_name": MAX_SET_NAME_CHARS,
        "offers_protection": note.space_id in access.writable_ids() and not note.current.protected,
    }
    return render(request, "console/pins/note.html", context)


def add(request: ConsoleRequest) -> HttpResponse:
    try:
        note_id = UUID(request.POST.get("note_id", ""))
    except ValueError:
        raise Invalid("Choose a note to pin.") from None
    access = access_of(request, with_projects=True)
    space = _space(access, request.POST.get("space")).slug
    pin = layout.pin_note(
        access=access,
        note_id=note_id,
        space=space,
        set_name=request.POST.get("set_name"),
    )
    protection = _protect(access, note_id) if request.POST.get("protect") else ""
    done = f"Pinned to {space_name(request, space)}.{protection}"
    why_not = partial(_why_not_loaded, access, pin)
    tell_reach(request, done, they="will load it as context", why_not=why_not)
    return _back(request)


def change(request: ConsoleRequest, pin_id: UUID) -> HttpResponse:
    access = access_of(request, with_projects=True)
    whole_set = "whole_set" in request.POST
    match request.POST.get("do"):
        case "up" | "down" as direction:
            up = direction == "up"
            layout.move_pin(access=access, pin_id=pin_id, up=up, whole_set=whole_set)
        case "unpin":
            layout.unpin(access=access, pin_id=pin_id, whole_set=whole_set)
        case "rename":
            layout.rename_set(access=access, pin_id=pin_id, name=request.POST.get("name", ""))
        case _:
            raise Invalid("Choose what to do with the pin.")
    return _back(request)


def pin_action(note_id: UUID, *, back_to: str) -> Action:
    """A button that pins a note to the viewer's personal space in one step."""
    fields = {"note_id": str(note_id), "next": back_to}
    return Action("Pin", reverse("admin:pin_add"), "pin", post=fields)


@note_actions.add
def offer_pin(request: ConsoleRequest, note: Note) -> Action | None:
    if note.trashed_at:
        return None
    is_pinned = pinned_among(access_of(request, with_projects=True), [note.id])
    return Action(
        "Pinned" if is_pinned else "Pin", reverse("admin:pin_choose", args=[note.id]), "pin"
    )


@agent_actions.add
def offer_preview(request: ConsoleRequest, token: Token) -> Action | None:
    url = f"{reverse('admin:pins')}?agent={token.id}"
    return Action("Pinned context", url, "pin") if token.is_live else None


def _space(access: Access, slug: str | None) -> OpenSpace:
    """An end user's pages change only their own pins, though those may be of a project's notes."""
    return access.space(PERSONAL if slug is None or access.actor.end_user_id else slug)


def _protect(access: Access, note_id: UUID) -> str:
    """Returns a sentence on how it went, as the pin stands either way."""
    try:
        edit_note(access=access, note_id=note_id, change=Change(labels={"protected": True}))
    except Forbidden:
        return " It is not yours to protect, as you may only read its space."
    return " It is protected."


def _why_not_loaded(viewer: Access, pin: Pin, agent: Access) -> str:
    """What a call of `load_context` with no arguments would make of the pin."""
    for each in assemble_context(access=agent, space=None, budget_words=DEFAULT_BUDGET_WORDS).pins:
        if each.pinned.id == pin.note_id:
            if each.reason is Reason.BUDGET:
                return f"it does not fit the default budget of {DEFAULT_BUDGET_WORDS:,} words"
            return f"it is {each.reason}" if each.reason else ""
    spaces = map(viewer.space_by_id, (pin.space_id, pin.note.space_id))
    return why_closed(agent, pin.note.current.classification, *spaces)


def _preview(request: ConsoleRequest, access: Access) -> dict[str, Any]:
    form = ContextForm(request, access)
    if form.is_valid():
        call = form.call()
        try:
            preview = assemble_context(**call)
        except NotFound:
            form.add_error("only", "This agent's token excludes that space.")
        else:
            withheld = _withheld(access, call["access"], call["space"], preview)
            return {"form": form, "preview": preview, "withheld": withheld}
    return {"form": form}


def _withheld(
    viewer: Access, agent: Access, space: str | None, preview: Context
) -> list[tuple[PinnedNote, str]]:
    """The pins that the viewer sees and the agent is not even told of, each with the reason."""
    listed = {pin.pinned.id for pin in preview.pins}
    withheld = []
    for pin in assemble_context(access=viewer, space=space, budget_words=0).pins:
        if pin.pinned.id not in listed:
            spaces = viewer.space(pin.pinned_to), viewer.space_by_id(pin.pinned.space_id)
            withheld.append((pin, why_closed(agent, pin.pinned.current.classification, *spaces)))
    return withheld


def _set_names(in_space: list[Pin]) -> list[str]:
    return list(dict.fromkeys(pin.set_name for pin in in_space if pin.set_name))


def _suggestions(access: Access, space: OpenSpace, words: str) -> QuerySet[Note]:
    """The newest notes that could be pinned here, and have these words in their titles."""
    notes = access.notes().exclude(pins__space_id=space.id)
    if space.slug != PERSONAL:
        notes = notes.filter(space_id=space.id)
    for word in words[:300].split()[:10]:
        notes = notes.filter(current__title__icontains=word)
    notes = notes.select_related("current", "space").defer("current__body", "current__properties")
    return notes.order_by("-created_at", "-position")[:SUGGESTIONS]


def _back(request: ConsoleRequest) -> HttpResponse:
    path = request.POST.get("next", "")
    is_ours = path.startswith("/") and url_has_allowed_host_and_scheme(path, allowed_hosts=None)
    return redirect(path if is_ours else came_from(request) or memory_url(request, "pins"))
