from dataclasses import dataclass
from enum import StrEnum
from typing import Self
from uuid import UUID

from heartwood.classification import Level
from heartwood.errors import Forbidden
from heartwood.models import Membership


class ActorKind(StrEnum):
    AGENT = "agent"
    PERSON = "person"
    OPERATOR = "operator"
    SYSTEM = "system"


@dataclass(frozen=True, slots=True, kw_only=True)
class Actor:
    """Who is acting, in which organization. Every change and audited read is handed one."""

    kind: ActorKind
    organization_id: UUID
    user_id: UUID | None = None
    token_id: UUID | None = None
    agent_name: str = ""
    # Whose space `personal` is, in place of the member's. Ours, and never the app's ID for them.
    end_user_id: UUID | None = None
    clearance: Level = Level.PUBLIC
    is_admin: bool = False
    # Set when a person acts through the management API.
    admin_key_id: UUID | None = None
    admin_key_name: str = ""

    @classmethod
    def person(cls, membership: Membership) -> Self:
        return cls(
            kind=ActorKind.PERSON,
            organization_id=membership.organization_id,
            user_id=membership.user_id,
            clearance=Level(membership.clearance),
            is_admin=membership.is_admin,
        )

    @classmethod
    def operator(cls, organization_id: UUID) -> Self:
        """Whoever runs a command on the server."""
        return cls(kind=ActorKind.OPERATOR, organization_id=organization_id, is_admin=True)

    @classmethod
    def system(cls, organization_id: UUID) -> Self:
        """A background task."""
        return cls(kind=ActorKind.SYSTEM, organization_id=organization_id)

    @property
    def is_agent(self) -> bool:
        return self.kind is ActorKind.AGENT

    def require_admin_of(self, organization_id: UUID) -> None:
        if not self.is_admin or self.organization_id != organization_id:
            raise Forbidden("Only an admin of the organization may do this.")
