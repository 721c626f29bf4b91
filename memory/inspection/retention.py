"""Explanations last as long as their organization's retrieval lines, even with the audit off."""

from audit.retrieval.retention import cutoff, retention_days
from heartwood.models import Organization
from memory.models.inspection import Explanation

BATCH = 500


def expire_some() -> bool:
    """Delete a batch for each organization, and return whether any may be left."""
    more = False
    for organization_id in Organization.objects.values_list("id", flat=True):
        expired = Explanation.objects.filter(
            organization_id=organization_id, created_at__lt=cutoff(retention_days(organization_id))
        )
        if batch := list(expired.values_list("id", flat=True)[:BATCH]):
            Explanation.objects.filter(id__in=batch).delete()
            more |= len(batch) == BATCH
    return more
