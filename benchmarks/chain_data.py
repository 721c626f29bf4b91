"""Fills a chain in bulk. A million calls of `chain.append` would take too long to wait for."""

import json
import secrets
from uuid import UUID

from django.db import connection, transaction
from django.utils import timezone

from audit.models import Log
from audit.proof import rows
from heartwood.actor import Actor
from heartwood.classification import Level
from memory import events
from memory.accounts.members import add_member, find_or_create_user
from memory.accounts.organizations import create_organization
from memory.models import Kind, Note, NoteClass, Passage, Revision, Space

BATCH_ROWS = 2000
ROWS_A_NOTE = 20
RECALL = {
    "evidence": "found",
    "results": [
        {"note_id": str(UUID(int=rank)), "revision": 1, "score": 812_345} for rank in range(3)
    ],
}
INSERT = (
    "INSERT INTO audit_entry (log_id, seq, event, time, user_id, ref, hash, row) "
    "VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
)


class ChainFiller:
    def __init__(self) -> None:
        organization = create_organization(slug="benchmark")
        self._user, _ = find_or_create_user("writer")
        add_member(
            actor=Actor.operator(organization.id), organization=organization, user=self._user
        )
        self._space = Space.objects.get()
        self._log = Log.objects.get()
        self.log_id = organization.id

    @property
    def size(self) -> int:
        return self._log.size

    def fill(self, *, to: int) -> None:
        while self.size < to:
            self._add(range(self.size, min(self.size + BATCH_ROWS, to)))

    @transaction.atomic
    def _add(self, seqs: range) -> None:
        now, log, user_id = timezone.now(), self._log, self._user.id
        stored_time = connection.ops.adapt_datetimefield_value(now)
        written = self._write_notes([seq for seq in seqs if seq % ROWS_A_NOTE == 0])
        shared = {
            "log": str(log.id),
            "time": now.isoformat(timespec="microseconds").replace("+00:00", "Z"),
            "actor": {"kind": "agent", "user_id": str(user_id), "token_id": None, "agent": "bot"},
        }
        entries = []
        for seq in seqs:
            event = (events.NOTES_CREATED if seq in written else events.RECALLED).name
            ref = UUID(int=seq)
            fields = shared | {
                "seq": seq,
                "prev": log.last_hash,
                "event": event,
                "ref": str(ref),
                "data": {"revisions": [written[seq]]} if seq in written else RECALL,
                "nonce": secrets.token_hex(16),
            }
            row = json.dumps(fields, sort_keys=True, separators=(",", ":"))
            log.last_hash = digest = rows.row_hash(row.encode()).hex()
            entries.append((log.id.hex, seq, event, stored_time, user_id.hex, ref.hex, digest, row))
        connection.connection.executemany(INSERT, entries)
        log.size = seqs.stop
        log.save()

    def _write_notes(self, seqs: list[int]) -> dict[int, dict[str, object]]:
        revisions = {
            seq: Revision(
                note_id=UUID(int=seq),
                number=1,
                author_id=self._user.id,
                kind=Kind.SEMANTIC,
                classification=Level.INTERNAL,
                personal_data=False,
                occurred_at=timezone.now(),
                fingerprint=seq,
                title=f"Note {seq}",
                body="The payments service retries a failed charge three times. " * 5,
            )
            for seq in seqs
        }
        Note.objects.bulk_create(
            Note(
                id=revision.note_id,
                space_id=self._space.id,
                note_class=NoteClass.NOTE,
                current_id=revision.id,
                position=seq,
                version=seq,
            )
            for seq, revision in revisions.items()
        )
        Revision.objects.bulk_create(revisions.values())
        Passage.objects.bulk_create(
            Passage(note_id=each.note_id, start=0, end=len(each.body), terms=b"", asks=False)
            for each in revisions.values()
        )
        return {
            seq: {
                "note_id": str(revision.note_id),
                "revision": 1,
                "space_id": str(self._space.id),
                "digest": revision.digest(),
            }
            for seq, revision in revisions.items()
        }
