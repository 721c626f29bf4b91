"""Only one model at a time replaces others' vectors. Else two would do so for ever, in turn."""

from datetime import timedelta

from django.utils import timezone

from memory.models import ModelLease

RENEWED_AFTER = timedelta(minutes=1)
LAPSES_AFTER = timedelta(minutes=5)

_claimed: set[str] = set()


def holds_lease(model_id: str) -> bool:
    """The process that started last takes it, so a change of model takes effect at once."""
    if model_id in _claimed and rival_of(model_id):
        return False
    now = timezone.now()
    if not ModelLease.objects.filter(
        model=model_id, renewed_at__range=(now - RENEWED_AFTER, now)
    ).exists():
        ModelLease.objects.update_or_create(id=1, defaults={"model": model_id, "renewed_at": now})
    _claimed.add(model_id)
    return True


def rival_of(model_id: str) -> str | None:
    """The other model that a running process uses, if that one holds the lease."""
    live = ModelLease.objects.filter(renewed_at__gt=timezone.now() - LAPSES_AFTER)
    return live.exclude(model=model_id).values_list("model", flat=True).first()
