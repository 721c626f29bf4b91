"""Codes from an authenticator app (TOTP), and recovery codes for when it is lost.

Used codes and wrong guesses are counted in the database, so they hold on every server.
allauth's own TOTP counts them in the cache, which each process has to itself.
"""

import hashlib
import secrets
from base64 import b32decode, b32encode
from datetime import timedelta
from math import ceil
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from heartwood.errors import Conflict, Invalid
from heartwood.models import SecondFactor, User
from heartwood.sign_in.sealing import seal, unseal

DIGITS, PERIOD_SECONDS = 6, 30
RECOVERY_CODES = 10
FREE_GUESSES = 5
LONGEST_PAUSE_MINUTES = 24 * 60
WRONG_CODE = "That code is wrong, or was already used. Wait for the app’s next one."


def is_on(user: User) -> bool:
    return SecondFactor.objects.filter(user=user).exists()


def new_key() -> str:
    return b32encode(secrets.token_bytes(20)).decode()


def address_for_apps(user: User, key: str) -> str:
    """What the QR code holds."""
    host = (urlsplit(settings.PUBLIC_URL).hostname or "").replace(":", ".")
    return _totp(key).get_provisioning_uri(f"{user.username} on {host}", "Heartwood")


@transaction.atomic
def turn_on(user: User, *, key: str, code: str, password_hash: str) -> list[str]:
    """Return the recovery codes, which are not stored and cannot be shown again.

    The same password, hashed afresh, ends the sessions that began without a code.
    """
    if (period := _period_of(_plain(code), key)) is None:
        raise Invalid.about("code", "That code is wrong. Check that your phone’s clock is right.")
    codes = [b32encode(secrets.token_bytes(10)).decode().lower() for _ in range(RECOVERY_CODES)]
    _, created = SecondFactor.objects.get_or_create(
        user=user,
        defaults={
            "sealed_key": seal("totp", key),
            "last_period": period,
            "recovery_digests": [_digest(each) for each in codes],
        },
    )
    if not created:
        raise Conflict("Two-step sign-in was turned on meanwhile.")
    if not User.objects.filter(id=user.id, password=user.password).update(password=password_hash):
        raise Conflict("Your password was changed meanwhile.")
    user.password = password_hash
    return ["-".join(each[at : at + 4] for at in range(0, len(each), 4)) for each in codes]


def turn_off(user: User) -> None:
    deleted, _ = SecondFactor.objects.filter(user=user).delete()
    if not deleted:
        raise Conflict(f"{user.username} does not use two-step sign-in.")


def require_code(user: User, code: str) -> None:
    """Spend the code. Call this outside a transaction, or a wrong guess would not be counted."""
    with transaction.atomic(durable=True):
        factor = SecondFactor.objects.select_for_update().filter(user=user).first()
        if factor is None:
            return
        problem = _spend(factor, _plain(code))
        factor.save()
    if problem:
        raise Invalid.about("code", problem)


def _spend(factor: SecondFactor, code: str) -> str:
    """Return what is wrong with the code, if anything is."""
    now = timezone.now()
    # These are too long to guess, so they work during a pause that someone else has caused.
    if _digest(code) in factor.recovery_digests:
        factor.recovery_digests.remove(_digest(code))
    elif factor.paused_until and factor.paused_until > now:
        minutes = ceil((factor.paused_until - now) / timedelta(minutes=1))
        return f"Too many wrong codes. Wait {minutes} min, or use a recovery code."
    else:
        key = unseal("totp", factor.sealed_key)
        period = _period_of(code, key) if key else None
        if period is None or period <= factor.last_period:
            factor.wrong_guesses += 1
            if factor.wrong_guesses >= FREE_GUESSES:
                minutes = min(2 ** (factor.wrong_guesses - FREE_GUESSES), LONGEST_PAUSE_MINUTES)
                factor.paused_until = now + timedelta(minutes=minutes)
            return WRONG_CODE
        factor.last_period = period
    factor.wrong_guesses, factor.paused_until = 0, None
    return ""


def _period_of(code: str, key: str) -> int | None:
    """The one before and the one after count too, for slow fingers and fast clocks."""
    current = int(timezone.now().timestamp()) // PERIOD_SECONDS
    for period in (current + 1, current, current - 1):
        if constant_time_compare(_totp(key).generate(period * PERIOD_SECONDS), code):
            return period
    return None


def _totp(key: str) -> TOTP:
    return TOTP(b32decode(key), DIGITS, SHA1(), PERIOD_SECONDS)


def _plain(code: str) -> str:
    return "".join(code.split()).replace("-", "").lower()


def _digest(recovery_code: str) -> str:
    """A code is 80 random bits, so a fast hash protects it."""
    return hashlib.sha256(recovery_code.encode()).hexdigest()
