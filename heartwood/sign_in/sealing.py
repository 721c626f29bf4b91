"""Encrypts what signing in must keep, so that a copy of the database gives none of it away."""

import json
from base64 import urlsafe_b64encode
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def seal(purpose: str, value: object) -> str:
    return _cipher(purpose).encrypt(json.dumps(value).encode()).decode()


def unseal(purpose: str, sealed: str, *, max_seconds: int | None = None) -> Any:
    """None, if it is too old or was sealed for another purpose or under another key."""
    try:
        return json.loads(_cipher(purpose).decrypt(sealed.encode(), max_seconds))
    except InvalidToken:
        return None


def _cipher(purpose: str) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("sign-in", purpose, algorithm="sha256").digest()))
