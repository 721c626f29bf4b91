from typing import Any

from django.conf import settings

from heartwood.management.base import HeartwoodCommand
from memory.index.embedder import load_embedder


class Command(HeartwoodCommand):
    help = "Download the embedding model unless it is cached, and check that it loads."

    def handle(self, **options: Any) -> None:
        self.stdout.write(
            f"The embedding model {load_embedder(settings.EMBEDDING_MODEL).id} is ready."
        )
