import json

import pytest

from audit.models import Entry


@pytest.fixture(autouse=True)
def _quick_hashing(monkeypatch):
    monkeypatch.setattr("django.contrib.auth.hashers.PBKDF2PasswordHasher.iterations", 1)


@pytest.fixture
def rows(db):
    """The chain's rows for one event, oldest first."""

    def of_event(event):
        entries = Entry.objects.filter(event=event).order_by("seq")
        return [json.loads(row) for row in entries.values_list("row", flat=True)]

    return of_event
