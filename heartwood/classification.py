from typing import Self

from django.db import models


class Level(models.IntegerChoices):
    """A note's classification, or a reader's clearance. Stored as numbers so that they compare."""

    PUBLIC = 0, "public"
    INTERNAL = 1, "internal"
    CONFIDENTIAL = 2, "confidential"
    RESTRICTED = 3, "restricted"

    @classmethod
    def named(cls, label: str) -> Self:
        return cls[label.upper()]
