"""What ties OAuth to agents. Clients, codes and their tokens are django-oauth-toolkit's tables."""

from django.db import models

from heartwood.models import Organization
from memory.models.accounts import Token


class OAuthConnection(models.Model):
    """Marks an agent that a member made by consenting to a client.

    Nobody has the agent's own secret. The client holds refresh tokens instead, whose
    `token_family` is the agent's ID, and with each an access token.
    """

    agent = models.OneToOneField(Token, models.CASCADE, primary_key=True, related_name="oauth")
    client = models.ForeignKey(
        "oauth2_provider.Application", models.SET_NULL, null=True, related_name="connections"
    )
    code = models.OneToOneField(
        "oauth2_provider.Grant", models.SET_NULL, null=True, related_name="+"
    )
    # As the member was shown them. A client may change, or expire.
    client_name = models.TextField()
    returns_to = models.TextField()

    def __str__(self) -> str:
        return self.client_name


class OAuthPolicy(models.Model):
    """Whether an organization's members may connect clients. Without a row, they may."""

    organization = models.OneToOneField(
        Organization, models.CASCADE, primary_key=True, related_name="+"
    )
    is_on = models.BooleanField()

    def __str__(self) -> str:
        return "on" if self.is_on else "off"
