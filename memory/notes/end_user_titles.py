"""The record of a page that names notes of several end users, without opening any."""

from collections.abc import Mapping
from uuid import UUID

from django.db import transaction

from audit import chain
from heartwood.actor import Actor
from memory import events


def record_titles_shown(*, actor: Actor, shown: Mapping[UUID, UUID]) -> None:
    """`shown` has each note's end user, by the note's ID."""
    if not shown:
        return
    with transaction.atomic():
        chain.append(
            events.TITLES_SHOWN,
            actor=actor,
            data={
                "end_user_ids": [str(each) for each in sorted(set(shown.values()))],
                "note_ids": [str(each) for each in sorted(shown)],
            },
        )
