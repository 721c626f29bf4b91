from audit.models import retrieval
from audit.models.chain import Entry, Log

__all__ = ["Entry", "Log", "retrieval"]
