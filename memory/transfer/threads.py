"""Makes each conversation of an export a thread, with a note for each turn."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from uuid import UUID

from heartwood.errors import Invalid
from memory.models import Kind
from memory.notes.labels import Labels
from memory.notes.revisions import MAX_BODY_BYTES, MAX_CHARS
from memory.text.bodies import storable, title_from
from memory.transfer.entries import ImportEntry, key_of
from memory.transfer.formats.chatgpt import read_chatgpt
from memory.transfer.formats.chats import Chat, LeftOut, Turn
from memory.transfer.formats.claude import read_claude
from memory.transfer.formats.json_stream import read_items
from memory.transfer.report import ImportReport, Result
from memory.transfer.sources import Source

# A longer turn takes several notes. A character has up to four bytes.
PART_CHARS = MAX_BODY_BYTES // 4 - 100
MAX_ID_CHARS = 100

_OPENS_A_BLOCK = re.compile(r"[#>|\s]|```|~~~|[-*+] |\d+[.)] ")


class Threads:
    """Reads one import's conversations. Of those it has read, it keeps only a number a turn."""

    def __init__(self, user_id: UUID, report: ImportReport, *, count: Callable[[], None]) -> None:
        """`count` is called for each note and each notice, and may refuse to go on."""
        self._user_id, self._report, self._count = user_id, report, count
        self._seen: set[int] = set()

    def entries_in(self, source: Source) -> Iterator[ImportEntry]:
        left_out, number, seen_before = Counter[LeftOut](), 0, len(self._seen)
        try:
            with source.open() as file:
                for number, item in enumerate(read_items(file), 1):
                    where = f"{source.name}, conversation {number}"
                    if chat := self._chat(item, where):
                        left_out.update(chat.left_out)
                        yield from self._new_entries(chat, source, where)
                    notes, read = len(self._seen) - seen_before, file.tell()
                    self._report.to_come = notes * max(source.size - read, 0) // read
        except (Invalid, OSError) as error:
            cause = error.message if isinstance(error, Invalid) else "It cannot be read."
            reach = f" Nothing after conversation {number:,} was read." if number else ""
            self._report.add(Result.FAILED, source.name, cause + reach)
        self._report.to_come = 0
        if counts := [f"{what} ({left_out[what]:,})" for what in LeftOut if left_out[what]]:
            self._report.warn(source.name, f"Left out: {', '.join(counts)}.")

    def _chat(self, item: Any, where: str) -> Chat | None:
        match item:
            case {"mapping": dict()}:
                return read_chatgpt(item)
            case {"chat_messages": list()}:
                return read_claude(item)
        self._count()
        self._report.add(Result.FAILED, where, "It has neither mapping nor chat_messages.")
        return None

    def _new_entries(self, chat: Chat, source: Source, where: str) -> Iterator[ImportEntry]:
        """A folder may hold two exports, of which the later has more turns."""
        seen_before, cause = len(self._seen), "It has no text."
        for entry in _entries(chat, self._user_id, where):
            self._count()
            if (key := int(entry.place[:24], 16)) in self._seen:
                cause = "It came earlier in this import."
                continue
            self._seen.add(key)
            entry.file, entry.bundle = source.name, source.bundle
            self._report.undated += "occurred_at" not in entry.labels
            yield entry
        if len(self._seen) == seen_before:
            self._count()
            self._report.add(Result.SKIPPED, where, cause)


def _entries(chat: Chat, user_id: UUID, where: str) -> Iterator[ImportEntry]:
    turns = [turn for turn in chat.turns if turn.text.strip()]
    if not turns:
        return
    title = " ".join(storable(chat.title).split())[: MAX_CHARS["title"]]
    title = title or title_from(storable(turns[0].text))
    is_named = 0 < len(chat.id) <= MAX_ID_CHARS and chat.id.isprintable()
    chat_id = chat.id if is_named else key_of(chat.id, chat.began, turns[0].text)[:32]
    thread = f"{chat.product.lower()}:{chat_id}"
    labels: Labels = {
        "kind": Kind.EPISODIC,
        "thread": thread,
        "source": chat.address if is_named else chat.product,
    }
    if chat.began:
        labels["occurred_at"] = chat.began
    for number, turn in enumerate(turns, 1):
        # A turn without a time keeps that of the one before.
        if turn.moment:
            labels["occurred_at"] = turn.moment
        for part, body in enumerate(_bodies(turn)):
            place = key_of(user_id, thread, turn.id, part)
            yield ImportEntry(
                body=body,
                title=title,
                labels=labels.copy(),
                where=f"{where}, turn {number}",
                place=place,
                inner_place=place,
                is_known_anywhere=True,
            )


def _bodies(turn: Turn) -> Iterator[str]:
    """Nobody can mend an export, so a character that cannot be stored is replaced."""
    text = storable(turn.text)
    for start in range(0, len(text), PART_CHARS):
        part = text[start : start + PART_CHARS]
        gap = "\n\n" if _OPENS_A_BLOCK.match(part) else " "
        yield f"{turn.speaker}:{gap}{part}"
