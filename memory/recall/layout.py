"""How a note's passages belong together, worked out from their roles alone."""

from collections.abc import Iterable

import numpy as np

from memory.index.table import Mask
from memory.text.markdown import HEADINGS, Role


def _table_of(roles: Iterable[Role]) -> bytes:
    chosen = set(roles)
    return bytes(number in chosen for number in range(256))


_HEADINGS = _table_of(HEADINGS)
_LABELS = _table_of(HEADINGS | {Role.TABLE})
_BLOCKS = _table_of(set(Role) - {Role.ITEM, Role.ROW, Role.MORE})
_ITEMS = _table_of(set(Role) - {Role.MORE})


class Layout:
    """Passages go by their numbers. The roles are bytes, so a search through thousands is quick."""

    def __init__(self, roles: bytes) -> None:
        self.roles = roles
        self._headings = roles.translate(_HEADINGS)
        self._blocks = roles.translate(_BLOCKS)
        self._items = roles.translate(_ITEMS)

    def section(self, passage: int) -> range:
        """From its nearest heading up to the next one, of any level."""
        return _around(passage, self._headings)

    def block(self, passage: int) -> range:
        """Its paragraph, list, table or code block."""
        return _around(passage, self._blocks)

    def item(self, passage: int) -> range:
        """Its item of a list or row of a table, or else its block."""
        return _around(passage, self._items)

    def kind(self, passage: int) -> Role:
        return Role(self.roles[self.block(passage).start])

    @property
    def labels(self) -> Mask:
        """The headings and tables' headers, which say nothing by themselves."""
        return np.frombuffer(self.roles.translate(_LABELS), dtype=np.bool_)

    def context(self, passage: int) -> list[int]:
        """What it cannot be read without: its headings, and how its table or code block opens."""
        above, place = [], passage
        level = self.roles[passage] if self._headings[passage] else Role.H6 + 1
        while level > Role.H1:
            place = max(self.roles.rfind(higher, 0, place) for higher in range(Role.H1, level))
            if place < 0:
                break
            above.append(place)
            level = self.roles[place]
        opening = self.block(passage).start
        is_opened = opening < passage and self.roles[opening] in (Role.TABLE, Role.CODE)
        return [*reversed(above), *([opening] if is_opened else [])]


def _around(passage: int, openers: bytes) -> range:
    end = openers.find(1, passage + 1)
    return range(max(openers.rfind(1, 0, passage + 1), 0), end if end > 0 else len(openers))
