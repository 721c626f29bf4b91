import uuid

from django.db import models

from memory.models.accounts import Space
from memory.models.notes import Note

MAX_SET_NAME_CHARS = 100


class Pin(models.Model):
    """Puts a note in the context that a space's agents load up front.

    A set is the pins of one space that share a name. It has no row of its own, so whoever may
    read none of its notes never learns its name, and the name is erased with the last of them.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    space = models.ForeignKey(Space, models.CASCADE, related_name="pins", db_index=False)
    note = models.ForeignKey(Note, models.CASCADE, related_name="pins")
    set_name = models.CharField(max_length=MAX_SET_NAME_CHARS, blank=True)
    position = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["space", "note"], name="one_pin_a_note_and_space"),
        ]

    def __str__(self) -> str:
        return f"pin of note {self.note_id}"
