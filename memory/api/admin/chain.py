"""The chain from a given row on, for a SIEM."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from audit.chain.following import rows_after
from audit.chain.hashed_rows import HashedRow
from audit.console.chain import LARGEST_SEQ
from audit.ids import AN_ID
from memory.api.admin.base import AdminViewSet
from memory.api.admin.paging import LimitQuery, link


class ChainQuery(LimitQuery):
    after = serializers.IntegerField(
        min_value=-1,
        max_value=LARGEST_SEQ,
        default=-1,
        help_text="The seq of the last row that you have. The first row is 0.",
    )


class RowSerializer(serializers.Serializer[Any]):
    seq = serializers.IntegerField()
    time = serializers.DateTimeField(allow_null=True, help_text="Null if the row is unreadable.")
    event = serializers.CharField()
    username = serializers.CharField(allow_null=True, help_text="Who acted, or whose agent did.")
    names = serializers.DictField(
        child=serializers.CharField(), help_text="The username for each user's ID in the row."
    )
    row = serializers.CharField(help_text="The exact text that was hashed, which is JSON.")
    hash = serializers.CharField(help_text="SHA-256 of a zero byte and the row, in hex.")
    intact = serializers.BooleanField(help_text="It agrees with its stored hash and columns.")


class ChainViewSet(AdminViewSet):
    serializer_class = RowSerializer
    query_class = ChainQuery

    def list(self, request: Request) -> Response:
        """The rows after a given one, oldest first. Reading them adds no row."""
        rows, has_more = rows_after(
            actor=self.actor, seq=self.query["after"], limit=self.query["limit"]
        )
        usernames = self._usernames() if rows else {}
        results = RowSerializer([_described(row, usernames) for row in rows], many=True).data
        following = link(request, "after", rows[-1].seq) if has_more else None
        return Response({"results": results, "next": following})

    def _usernames(self) -> dict[str, str]:
        """Found by their personal spaces, which outlast their memberships."""
        personal = self.organization.spaces.filter(owner__isnull=False)
        return {str(key): name for key, name in personal.values_list("owner", "owner__username")}


def _described(row: HashedRow, usernames: Mapping[str, str]) -> dict[str, Any]:
    return {
        "seq": row.seq,
        "time": row.time,
        "event": row.event,
        "username": usernames.get(str(row.actor.get("user_id"))),
        "names": {each: usernames[each] for each in AN_ID.findall(row.text) if each in usernames},
        "row": row.text,
        "hash": row.hash,
        "intact": row.is_intact,
    }
