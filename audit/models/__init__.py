from audit.models import checkpoints, retrieval
from audit.models.chain import Entry, Log

__all__ = ["Entry", "Log", "checkpoints", "retrieval"]
