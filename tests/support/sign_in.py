"""An authenticator app, and who a test's client is signed in as."""

import hmac
from base64 import b32decode

from django.utils import timezone

from heartwood.sign_in import second_factor
from tests.support.people import PASSWORD_HASH


def code_for(key, periods_ahead=0):
    """RFC 6238, written out so that the server's library is not its own witness."""
    period = int(timezone.now().timestamp()) // 30 + periods_ahead
    digest = hmac.digest(b32decode(key), period.to_bytes(8), "sha1")
    start = digest[-1] % 16
    return f"{int.from_bytes(digest[start : start + 4]) % 2**31 % 10**6:06}"


class App:
    """Turns on a person's two-step sign-in. `code()` is then good once."""

    def __init__(self, person):
        self.key = second_factor.new_key()
        self.recovery_codes = second_factor.turn_on(
            person.user, key=self.key, code=code_for(self.key), password_hash=PASSWORD_HASH
        )

    def code(self):
        return code_for(self.key, 1)


def signed_in_as(client):
    home = client.get("/console/")
    return home.context["user"].username if home.status_code == 200 else None


def address_of(reply):
    """Where a reply's redirects ended."""
    return reply.wsgi_request.get_full_path()
