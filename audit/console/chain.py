"""The chain's pages, for an organization's admins."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header

from audit.chain import signing
from audit.chain.exporting import export_to_zip
from audit.chain.hashed_rows import hashed_row
from audit.chain.health import health_of
from audit.chain.inclusion import receipt_for, standing_of
from audit.chain.store import CheckpointStore
from audit.chain.verification import verify_chain
from audit.chain.verification_runs import request_verification
from audit.console.sentences import sentences
from audit.models import Entry, Log
from audit.models.chain import Verification
from audit.proof.faults import Fault
from audit.proof.receipts import Receipt
from heartwood.console import home
from heartwood.console.requests import Audience, ConsoleRequest
from heartwood.errors import NotFound, Refusal, Unavailable

LARGEST_SEQ = 2**63 - 1


def verify(request: ConsoleRequest) -> HttpResponse:
    if request.method == "POST":
        if Log.objects.filter(id=request.organization.id).exists():
            request_verification(actor=request.actor)
        else:
            # There is no chain to file a result under, but this raises the alert.
            verify_chain(request.organization.id)
    if request.htmx:
        return render(request, "console/chain/status.html", status_of(request))
    return redirect("admin:chain")


def checkpoint(request: ConsoleRequest) -> HttpResponse:
    if request.method == "POST":
        with _storage_faults():
            signed = signing.sign_checkpoint(request.organization.id)
        messages.success(request, f"The checkpoint covers every row, up to row {signed.size - 1}.")
        return redirect("admin:chain_checkpoint")
    with _storage_faults():
        key = signing.signing_key().verifier
    command = f"heartwood verify_export DIR --key '{key}'"
    context = status_of(request) | {"key": str(key), "command": command}
    return render(request, "console/chain/checkpoint.html", context)


def export(request: ConsoleRequest) -> FileResponse:
    with _storage_faults(), ExitStack() as unless_sent:
        file = unless_sent.enter_context(tempfile.TemporaryFile())
        signed = export_to_zip(actor=request.actor, file=file)
        file.seek(0)
        unless_sent.pop_all()
    name = f"{request.organization.slug}-chain-{signed.size}.zip"
    return FileResponse(file, as_attachment=True, filename=name)


def row(request: ConsoleRequest, seq: int) -> HttpResponse:
    log_id = request.organization.id
    if seq >= LARGEST_SEQ or (found := hashed_row(log_id, seq)) is None:
        raise NotFound("There is no such row.")
    context = {
        "row": found,
        "sentence": sentences(log_id, [found])[0],
        "text": json.dumps(found.fields, indent=2) if found.fields else found.text,
        "standing": standing_of([found])[seq],
        "health": health_of(log_id),
        "has_next": Entry.objects.filter(log_id=log_id, seq=seq + 1).exists(),
    }
    return render(request, "console/chain/row.html", context)


def row_receipt(request: ConsoleRequest, seq: int) -> HttpResponse:
    entries = Entry.objects.filter(log_id=request.organization.id).only("log", "seq", "row")
    if seq >= LARGEST_SEQ or (entry := entries.filter(seq=seq).first()) is None:
        raise NotFound("There is no such row.")
    return download(receipt_for(entry))


def download(receipt: Receipt) -> HttpResponse:
    disposition = content_disposition_header(True, f"receipt-{receipt.seq}.json")
    return HttpResponse(
        json.dumps(receipt.as_json(), indent=2) + "\n",
        content_type="application/json",
        headers={"Content-Disposition": disposition},
    )


@home.attention(Audience.ADMINS)
def chain_alerts(request: ConsoleRequest) -> Iterator[home.Attention]:
    health = health_of(request.organization.id)
    for title, fault in [
        ("The chain is not being signed", health.signing_fault),
        ("The chain failed verification", health.verification_fault),
    ]:
        if fault:
            yield home.Attention(
                title=title, detail=fault, url=reverse("admin:chain"), tone="red", icon="chain"
            )
    if health.is_overdue:
        yield home.Attention(
            title="A checkpoint is overdue",
            detail="Rows are unprotected until they are signed. Ask the operator to check the "
            "checkpoint folder and the background workers.",
            url=reverse("admin:chain_checkpoint"),
            icon="chain",
        )


def status_of(request: ConsoleRequest) -> dict[str, Any]:
    log_id = request.organization.id
    last = signed_at = None
    # Whatever hides the checkpoint also stops the signing, whose alert explains it.
    with suppress(Fault, Refusal, OSError):
        last, signed_at = signing.last_checkpoint(log_id), CheckpointStore(log_id).signed_at()
    rows = Log.objects.filter(id=log_id).values_list("size", flat=True).first() or 0
    return {
        "rows": rows,
        "checkpoint": last,
        "signed_at": signed_at,
        "unsigned_rows": max(rows - (last.size if last else 0), 0),
        "health": health_of(log_id),
        "verification": Verification.objects.filter(log_id=log_id).first(),
    }


@contextmanager
def _storage_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"The server cannot use its storage: {error.strerror}.") from error
