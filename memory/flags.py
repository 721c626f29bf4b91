"""What in a note's text calls for caution."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from memory.models import Concern, Content, Revision
from memory.text.hidden import hidden_runs
from memory.text.instructions import instructions_in

NONE = Concern(0)
IN_THE_TEXT = Concern.INSTRUCTION | Concern.HIDDEN_CHARACTERS


@dataclass(frozen=True)
class Findings:
    instructions: Counter[str]
    hidden: Counter[str]

    @classmethod
    def of(cls, content: Content) -> Self:
        texts = content.texts()
        return cls(
            Counter(instructions_in("\n\n".join(texts))),
            Counter(run for text in texts for run in hidden_runs(text)),
        )

    def since(self, before: Content) -> Self:
        """Only those that an edit brought in."""
        if not self.concerns:
            return self
        earlier = self.of(before)
        return type(self)(self.instructions - earlier.instructions, self.hidden - earlier.hidden)

    @property
    def concerns(self) -> Concern:
        return (Concern.INSTRUCTION if self.instructions else NONE) | (
            Concern.HIDDEN_CHARACTERS if self.hidden else NONE
        )


def flags_of(revision: Revision) -> Concern:
    """A note's flags are those of its newest revision, so an earlier one is looked through."""
    if revision.id == revision.note.current_id:
        return Concern(revision.note.flags)
    return Findings.of(revision).concerns
