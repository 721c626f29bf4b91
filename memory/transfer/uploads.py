"""Keeps an upload between its preview and its confirmation: briefly, and for its owner alone."""

import io
from collections.abc import Iterable, Iterator, Mapping
from typing import IO
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from heartwood.errors import Stale
from heartwood.models import Membership
from heartwood.seen import Seen
from memory.accounts.organizations import lock_membership
from memory.models import Import, Upload
from memory.transfer.importing import carry_out
from memory.transfer.plans import WholePlan
from memory.transfer.report import ImportReport
from memory.transfer.sources import Source, sources_among

MAX_WAITING = 3


def waiting_uploads(membership: Membership) -> QuerySet[Upload]:
    uploads = Upload.objects.filter(membership=membership)
    return uploads.filter(created_at__gt=timezone.now() - Upload.LIFETIME).order_by("-created_at")


@transaction.atomic
def keep_upload(
    membership: Membership, files: Iterable[tuple[str, IO[bytes]]], choices: Mapping[str, object]
) -> Upload:
    """The member's oldest makes room."""
    lock_membership(membership)
    newest = list(waiting_uploads(membership).values_list("id", flat=True)[: MAX_WAITING - 1])
    Upload.objects.filter(membership=membership).exclude(id__in=newest).delete()
    upload = Upload.objects.create(membership=membership, choices=choices)
    for name, file in files:
        file.seek(0)
        upload.files.create(name=name, content=file.read())
    return upload


def discard_upload(membership: Membership, upload_id: UUID) -> bool:
    """Whether it was still waiting."""
    return bool(waiting_uploads(membership).filter(id=upload_id).delete()[0])


def keep_choices(upload: Upload, choices: Mapping[str, object]) -> None:
    Upload.objects.filter(id=upload.id).update(choices=choices)


def sources_in(upload: Upload) -> Iterator[Source]:
    files = list(upload.files.order_by("id").values_list("name", "content"))
    return sources_among((name, io.BytesIO(content)) for name, content in files)


def import_upload(upload: Upload, whole: WholePlan, seen: Seen) -> ImportReport:
    """Do what the preview showed, or nothing. Of two confirmations, only one counts."""
    plan = whole.plan
    seen.require(
        whole.state,
        otherwise="Nothing was imported, because notes or choices changed after the preview. "
        "This is what would happen now.",
    )
    with transaction.atomic():
        _, deleted = Upload.objects.filter(id=upload.id).delete()
        if not deleted.get(Upload._meta.label):
            raise Stale("This upload was imported or discarded meanwhile.")
        user_id = plan.membership.user_id
        run = Import.objects.create(id=upload.id, user_id=user_id, space_id=plan.space.id)
    return carry_out(plan, run, shown=whole.revision_ids)
