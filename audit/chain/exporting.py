"""Writes a chain out for an auditor, in the format that `audit.proof.exports` verifies."""

import zipfile
from pathlib import Path
from typing import IO

from django.db import transaction

from audit import chain
from audit.chain import signing
from audit.chain.stream import read_rows
from audit.chain.undecodable import replacing_bad_text
from audit.chain.verification import ChainReport, keep_outcome
from audit.events import CHAIN_EXPORTED
from audit.proof.checkpoints import Checkpoint
from audit.proof.exports import CHECKPOINT_FILE, ENTRIES_FILE
from audit.proof.faults import Fault
from audit.proof.walk import Walk
from heartwood.actor import Actor
from heartwood.errors import Conflict


def export_to_folder(*, actor: Actor, folder: Path) -> Checkpoint:
    entries_path, checkpoint_path = folder / ENTRIES_FILE, folder / CHECKPOINT_FILE
    if entries_path.exists() or checkpoint_path.exists():
        raise Conflict(f"{folder} holds an export already, which is evidence. Use a new folder.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with entries_path.open("xb") as entries:
        try:
            checkpoint = _export(actor, entries)
            checkpoint_path.write_bytes(checkpoint.note.encode())
        except BaseException:
            entries_path.unlink()
            checkpoint_path.unlink(missing_ok=True)
            raise
    return checkpoint


def export_to_zip(*, actor: Actor, file: IO[bytes]) -> Checkpoint:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(ENTRIES_FILE, "w", force_zip64=True) as entries:
            checkpoint = _export(actor, entries)
        archive.writestr(CHECKPOINT_FILE, checkpoint.note)
    return checkpoint


def _export(actor: Actor, entries: IO[bytes]) -> Checkpoint:
    log_id = actor.organization_id
    actor.require_admin_of(log_id)
    walk = Walk(log_id)
    # Whatever refuses an export comes before its row: signing finds a cut, and copying an edit.
    _copy_rows(walk, signing.sign_checkpoint(log_id), entries)
    with transaction.atomic():
        chain.append(CHAIN_EXPORTED, actor=actor, data={"checked_rows": walk.size})
    checkpoint = signing.sign_checkpoint(log_id)
    _copy_rows(walk, checkpoint, entries)
    return checkpoint


def _copy_rows(walk: Walk, checkpoint: Checkpoint, entries: IO[bytes]) -> None:
    try:
        with replacing_bad_text():
            for rows in read_rows(walk, until=checkpoint.size):
                entries.write(b"".join(row.raw + b"\n" for row in rows))
        if walk.tree.root() != checkpoint.root:
            raise Fault("The rows are not those that were signed.")
    except Fault as fault:
        keep_outcome(walk.log_id, ChainReport(fault=fault))
        raise Conflict(f"Nothing was exported. {fault.message}") from fault
    entries.flush()
