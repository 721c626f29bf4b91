"""Clears away the codes, tokens, agents and clients that nobody can use any more."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, RefreshToken, clear_expired

from memory.models import OAuthConnection
from memory.oauth.connections import Ending, connected_agents, end

NEVER_USED_LIFETIME = timedelta(days=1)
# A client keeps its ID after a revocation, and comes back with it.
ONCE_USED_LIFETIME = timedelta(days=90)
MAX_NEVER_USED = 5000


def expire() -> None:
    clear_expired()
    usable = RefreshToken.objects.filter(revoked=None).exclude(token_family=None)
    without_code = connected_agents().filter(oauth__code=None)
    for agent in without_code.exclude(id__in=usable.values("token_family")):
        end(agent, Ending.UNUSED)

    ended = RefreshToken.objects.exclude(token_family__in=connected_agents().values("id"))
    AccessToken.objects.filter(refresh_token__in=ended).delete()
    ended.delete()

    now = timezone.now()
    in_use = OAuthConnection.objects.exclude(client=None).filter(
        Q(agent__revoked_at=None) | Q(agent__revoked_at__gt=now - ONCE_USED_LIFETIME)
    )
    old = Application.objects.filter(updated__lt=now - NEVER_USED_LIFETIME)
    old.exclude(id__in=in_use.values("client")).delete()


def drop_surplus_clients() -> None:
    """Make room for one more. Refusing it instead would let a flood keep real clients out."""
    never_used = Application.objects.filter(connections=None)
    surplus = never_used.order_by("-id").values_list("id", flat=True)[MAX_NEVER_USED - 1 :]
    Application.objects.filter(id__in=list(surplus)).delete()
