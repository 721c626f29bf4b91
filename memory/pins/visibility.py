"""Which pins a caller may see. A pin is as secret as its note."""

from collections.abc import Iterable
from itertools import groupby
from uuid import UUID

from django.db.models import QuerySet

from heartwood.errors import NotFound
from memory.access import Access
from memory.models import Pin

# A set's pins in order, or one pin that is in no set.
Group = list[Pin]


def visible_pins(access: Access) -> QuerySet[Pin]:
    return Pin.objects.filter(
        space_id__in=[space.id for space in access.spaces], note__in=access.notes()
    ).order_by("position")


def find_pin(access: Access, pin_id: UUID) -> Pin:
    try:
        return visible_pins(access).get(id=pin_id)
    except Pin.DoesNotExist:
        raise NotFound("There is no such pin.") from None


def pinned_among(access: Access, note_ids: Iterable[UUID]) -> set[UUID]:
    pins = visible_pins(access).filter(note_id__in=list(note_ids))
    return set(pins.values_list("note_id", flat=True))


def grouped(pins: Iterable[Pin]) -> list[Group]:
    """One space's pins, in order. A set's pins always stand together."""
    return [list(group) for _, group in groupby(pins, key=lambda pin: pin.set_name or pin.id)]
