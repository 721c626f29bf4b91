from django.db import models

from memory.models.notes import Note


class KeptPair(models.Model):
    """A person's word that two facts which look like a conflict both hold.

    It is about what they say. It outlasts a change of labels, and lapses with a change of text.
    """

    key = models.BigIntegerField(db_index=True, help_text="Of their space, subjects and texts.")
    older = models.ForeignKey(Note, models.CASCADE, related_name="+")
    newer = models.ForeignKey(Note, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"notes {self.older_id} and {self.newer_id}"
