from typing import Any

from audit.chain.signing import signing_key
from heartwood.management.base import HeartwoodCommand


class Command(HeartwoodCommand):
    help = "Print the public key that verifies this installation's checkpoints."

    def handle(self, **options: Any) -> None:
        self.stdout.write(str(signing_key().verifier))
