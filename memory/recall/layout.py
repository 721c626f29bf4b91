"""How a note's passages belong together, worked out from their roles and indents alone."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from memory.index.table import Mask
from memory.text.markdown import HEADINGS, Role

MOST_PARENTS = 6


def _table_of(roles: Iterable[Role]) -> bytes:
    chosen = set(roles)
    return bytes(number in chosen for number in range(256))


_HEADINGS = _table_of(HEADINGS)
_LABELS = _table_of(HEADINGS | {Role.TABLE})
_BLOCKS = _table_of(set(Role) - {Role.ITEM, Role.ROW, Role.MORE})
_ITEMS = _table_of(set(Role) - {Role.MORE})


class Layout:
    """Passages go by their numbers. The roles are bytes, so a search through thousands is quick."""

    def __init__(self, shapes: NDArray[np.uint8]) -> None:
        self.roles = roles = shapes[:, 0].tobytes()
        self._indents = shapes[:, 1]
        self._headings = roles.translate(_HEADINGS)
        self._blocks = roles.translate(_BLOCKS)
        self._items = roles.translate(_ITEMS)

    def section(self, passage: int) -> range:
        """From its nearest heading up to the next one, of any level."""
        return _around(passage, self._headings)

    def with_subsections(self, heading: int) -> range:
        ends = (self.roles.find(level, heading + 1) for level in range(1, self.roles[heading] + 1))
        return range(heading, min((end for end in ends if end > 0), default=len(self.roles)))

    def block(self, passage: int) -> range:
        """Its paragraph, list, table or code block."""
        return _around(passage, self._blocks)

    def item(self, passage: int) -> range:
        """Its item of a list or row of a table, or else its block."""
        return _around(passage, self._items)

    def indent(self, passage: int) -> int:
        return int(self._indents[passage])

    def kind(self, passage: int) -> Role:
        return Role(self.roles[self.block(passage).start])

    @property
    def labels(self) -> Mask:
        """The headings and tables' headers, which say nothing by themselves."""
        return np.frombuffer(self.roles.translate(_LABELS), dtype=np.bool_)

    def headings(self, passage: int) -> list[int]:
        """Those that it stands under, outermost first."""
        above, place = [], passage
        level = self.roles[passage] if self._headings[passage] else Role.H6 + 1
        while level > Role.H1:
            place = max(self.roles.rfind(higher, 0, place) for higher in range(Role.H1, level))
            if place < 0:
                break
            above.append(place)
            level = self.roles[place]
        return above[::-1]

    def parents(self, passage: int) -> list[int]:
        """Within its block: how a table or code opens, and what its lines are indented under."""
        opening = self.block(passage).start
        parents = [opening] if self.roles[opening] in (Role.TABLE, Role.CODE) else []
        while (
            passage > opening and (indent := self.indent(passage)) and len(parents) < MOST_PARENTS
        ):
            outer = np.flatnonzero(self._indents[opening:passage] < indent)
            passage = opening + int(outer.max(initial=0))
            parents.append(passage)
        return parents


def _around(passage: int, openers: bytes) -> range:
    end = openers.find(1, passage + 1)
    return range(max(openers.rfind(1, 0, passage + 1), 0), end if end > 0 else len(openers))
