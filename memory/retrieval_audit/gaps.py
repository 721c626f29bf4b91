"""Which misses show a gap that a note could fill, and so count in a blind spot."""

from functools import cache
from uuid import UUID

from audit.models.retrieval import AuditedTool, Call
from heartwood.errors import Unauthenticated
from memory.authentication import access_for_token
from memory.models import PERSONAL, Token
from memory.recall.codec import question_from
from memory.retrieval_audit.about_the_asker import is_about_the_asker


class Gaps:
    """For one batch of calls, among which tokens and queries repeat."""

    def __init__(self) -> None:
        self._reads_no_project = cache(_reads_no_project)
        self._is_about_the_asker = cache(is_about_the_asker)

    def shows_one(self, miss: Call) -> bool:
        """Nobody can write down what a newcomer has yet to say."""
        if _needed_no_answer(miss):
            return False
        return not (miss.by_newcomer and self._needs_own_memory(miss))

    def _needs_own_memory(self, miss: Call) -> bool:
        return (
            miss.settings.get("space") == PERSONAL
            or self._reads_no_project(miss.token_id)
            or self._is_about_the_asker(miss.query)
        )


def _needed_no_answer(miss: Call) -> bool:
    """Small talk shows no gap, and nor does a prompt, most of which are not for memory."""
    question = question_from(miss.query, miss.settings)
    return miss.tool != AuditedTool.OPEN and (question.automatic or question.is_small_talk)


def _reads_no_project(token_id: UUID) -> bool:
    try:
        return not access_for_token(Token.objects.get(id=token_id)).spaces
    except (Token.DoesNotExist, Unauthenticated):  # What it could read is no longer known.
        return False
