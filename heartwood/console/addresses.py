"""Addresses that Back and Reload can open again, though a person's words must stay out of them.

The words are encrypted under a key that ends with the sign-in. So a proxy's log and the browser's
history cannot be read, and the server stores nothing that erasure would have to chase.
"""

import zlib
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from cryptography.fernet import Fernet, InvalidToken
from django.http import QueryDict
from django.utils.crypto import salted_hmac

from heartwood.console.requests import ConsoleRequest

SEALED = "sealed"
# Proxies commonly refuse an address of 8 KB.
MAX_SEALED_CHARS = 6000
NOT_KEPT = ("csrfmiddlewaretoken", "_organization")


def sealed_address(request: ConsoleRequest, address: str, fields: Mapping[str, Any]) -> str:
    """`address`, with fields that `asked_in` reads back. Too much text is left out whole."""
    pairs = fields.lists() if isinstance(fields, QueryDict) else fields.items()
    text = urlencode([pair for pair in pairs if pair[0] not in NOT_KEPT], doseq=True)
    sealed = _cipher(request).encrypt(zlib.compress(text.encode())).decode()
    if len(sealed) > MAX_SEALED_CHARS:
        return address
    return f"{address}{'&' if '?' in address else '?'}{urlencode({SEALED: sealed})}"


def asked_in(request: ConsoleRequest) -> QueryDict:
    """The posted fields, or else the sealed ones. Only for showing: a change needs a POST."""
    if request.method == "POST" or SEALED not in request.GET:
        return request.POST
    try:
        return QueryDict(zlib.decompress(_cipher(request).decrypt(request.GET[SEALED].encode())))
    except InvalidToken:  # It is from another sign-in or organization.
        return QueryDict()


def _cipher(request: ConsoleRequest) -> Fernet:
    whose = f"{request.session.session_key} {request.organization.id}"
    return Fernet(urlsafe_b64encode(salted_hmac(SEALED, whose, algorithm="sha256").digest()))
