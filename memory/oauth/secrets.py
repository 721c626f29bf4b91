"""The secrets that clients get. Tokens begin with `hw_`, by which the egress check knows them."""

import secrets

from django.contrib.auth.hashers import PBKDF2PasswordHasher

from memory.authentication import OAUTH_ACCESS_PREFIX

REFRESH_PREFIX = "hw_refresh_"


def new_access_token(request: object) -> str:
    return OAUTH_ACCESS_PREFIX + secrets.token_urlsafe(32)


def new_refresh_token(request: object) -> str:
    return REFRESH_PREFIX + secrets.token_urlsafe(32)


class ClientSecretHasher(PBKDF2PasswordHasher):
    """A client's secret is random, so a slow hash would only let strangers keep a core busy."""

    algorithm = "client_secret"
    iterations = 1
