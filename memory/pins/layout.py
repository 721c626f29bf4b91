"""Changing a space's pins. Pins that the member cannot see keep their order, and stay pinned."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from uuid import UUID

from django.db import transaction

from audit import chain
from heartwood.errors import Conflict, Forbidden, Invalid, NotFound
from memory import events
from memory.access import Access, OpenSpace
from memory.accounts.end_users import make_room
from memory.models import MAX_SET_NAME_CHARS, PERSONAL, Pin, Space
from memory.pins.visibility import Group, find_pin, grouped, visible_pins
from memory.text.bodies import unstorable

MAX_PINS = 100

T = TypeVar("T")


def pin_note(*, access: Access, note_id: UUID, space: str, set_name: str | None = None) -> Pin:
    """Pin a note last. One that is pinned already moves only if `set_name` names another set."""
    target = access.space(space)
    with _arranging(access, target, "pin", adding=note_id) as layout:
        note = access.note(note_id)
        if target.slug != PERSONAL and note.space_id != target.id:
            raise Invalid.about(
                "space", "A project space can pin only its own notes, which all its members read."
            )
        pin = next((each for each in layout.pins if each.note_id == note_id), None)
        if pin is None:
            if len(layout.visible) >= MAX_PINS:
                raise Invalid(f"A space holds at most {MAX_PINS} pins. Unpin a note first.")
            pin = Pin(space_id=target.id, note=note)
            layout.place(pin, _clean(set_name or ""))
        elif set_name is not None and _clean(set_name) != pin.set_name:
            layout.place(pin, _clean(set_name))
    return pin


def unpin(*, access: Access, pin_id: UUID, whole_set: bool = False) -> None:
    with _arranging(access, _space_of(access, pin_id), "unpin") as layout:
        pin, group = layout.find(pin_id)
        for each in [*group] if whole_set else [pin]:
            if each.id in layout.visible:
                group.remove(each)


def move_pin(*, access: Access, pin_id: UUID, up: bool, whole_set: bool = False) -> None:
    """Move a pin one place within its set, or else move it, or its whole set, within the space."""
    with _arranging(access, _space_of(access, pin_id), "move") as layout:
        pin, group = layout.find(pin_id)
        if pin.set_name and not whole_set:
            _step(group, pin, up=up, is_seen=lambda each: each.id in layout.visible)
        else:
            _step(layout.groups, group, up=up, is_seen=layout.shows)


def rename_set(*, access: Access, pin_id: UUID, name: str) -> None:
    """Rename the set of this pin. Taking the name of another set joins the two."""
    if not (name := _clean(name)):
        raise Invalid.about("name", "A set needs a name.")
    with _arranging(access, _space_of(access, pin_id), "rename") as layout:
        _, group = layout.find(pin_id)
        namesake = layout.set_named(name)
        for pin in group:
            pin.set_name = name
        if namesake and namesake is not group:
            # The renamed set keeps its place, or the move would betray a set that is hidden.
            group.extend(namesake)
            namesake.clear()


class _Layout:
    """All of one space's pins, while its lock is held."""

    def __init__(self, access: Access, space_id: UUID) -> None:
        self.groups = grouped(Pin.objects.filter(space_id=space_id).order_by("position"))
        self.visible = set(
            visible_pins(access).filter(space_id=space_id).values_list("id", flat=True)
        )

    @property
    def pins(self) -> list[Pin]:
        return [pin for group in self.groups for pin in group]

    def shows(self, group: Group) -> bool:
        return any(pin.id in self.visible for pin in group)

    def find(self, pin_id: UUID) -> tuple[Pin, Group]:
        for group in self.groups:
            for pin in group:
                if pin.id == pin_id:
                    return pin, group
        raise Conflict("Someone unpinned this note meanwhile.")

    def set_named(self, name: str) -> Group | None:
        return next((each for each in self.groups if each and each[0].set_name == name), None)

    def place(self, pin: Pin, set_name: str) -> None:
        self.groups = [[each for each in group if each is not pin] for group in self.groups]
        pin.set_name = set_name
        group = (self.set_named(set_name) if set_name else None) or []
        if not self.shows(group):
            # To this member the set is new, so it goes last, even if it holds hidden pins.
            self.groups = [*(each for each in self.groups if each is not group), group]
        group.append(pin)


@contextmanager
def _arranging(
    access: Access, space: OpenSpace, change: str, *, adding: UUID | None = None
) -> Iterator[_Layout]:
    """Lock a space's pins, and store what the block makes of them."""
    if access.actor.is_agent:
        raise Forbidden("Only a person may change the pinned context.")
    access.require_write(space)
    with transaction.atomic():
        make_room(access)
        _lock_spaces(access, space.id, adding)
        layout = _Layout(access, space.id)
        before = [(pin.id, pin.set_name) for pin in layout.pins]
        yield layout
        pins = layout.pins
        if before == [(pin.id, pin.set_name) for pin in pins]:
            return
        for position, pin in enumerate(pins):
            pin.position = position
        Pin.objects.filter(space_id=space.id).exclude(id__in=[pin.id for pin in pins]).delete()
        Pin.objects.bulk_create(
            pins,
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=["set_name", "position"],
        )
        chain.append(
            events.PINS_CHANGED,
            actor=access.actor,
            data={
                "change": change,
                "space_id": str(space.id),
                "note_ids": [str(pin.note_id) for pin in pins],
            },
        )


def _lock_spaces(access: Access, space_id: UUID, adding: UUID | None) -> None:
    """Also those that hold the pinned notes, so that none is erased while its pin is written."""
    ids = {space_id, *Pin.objects.filter(space=space_id).values_list("note__space", flat=True)}
    if adding:
        ids.update(access.notes().filter(id=adding).values_list("space", flat=True))
    spaces = Space.objects.filter(id__in=ids).order_by("id").select_for_update(no_key=True)
    if space_id not in spaces.values_list("id", flat=True):
        raise NotFound("The space was erased meanwhile.")


def _step(items: list[T], item: T, *, up: bool, is_seen: Callable[[T], bool]) -> None:
    """Move an item past the nearest one that the member can see."""
    here = items.index(item)
    places = range(here - 1, -1, -1) if up else range(here + 1, len(items))
    there = next((place for place in places if is_seen(items[place])), here)
    items.insert(there, items.pop(here))


def _space_of(access: Access, pin_id: UUID) -> OpenSpace:
    return access.space_by_id(find_pin(access, pin_id).space_id)


def _clean(set_name: str) -> str:
    name = " ".join(set_name.split())
    if problem := unstorable(name):
        raise Invalid.about("set_name", problem)
    if len(name) > MAX_SET_NAME_CHARS:
        raise Invalid.about("set_name", f"Use at most {MAX_SET_NAME_CHARS} characters.")
    return name
