"""Notices a secret in a note. The note is stored all the same, because the guess may be wrong."""

from judge.egress.patterns import secret_kinds
from memory.models import Revision


def secrets_in(revision: Revision) -> list[str]:
    """The kinds of secret that its text and labels seem to hold, never the secrets themselves."""
    labels = [revision.category, revision.subject, revision.thread, *revision.tags]
    texts = filter(None, [revision.title, revision.body, *labels])
    return sorted({kind.replace("_", " ") for text in texts for kind in secret_kinds(text)})
