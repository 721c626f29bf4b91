from typing import Any

from django.conf import settings

from heartwood.errors import Unavailable
from heartwood.management.base import HeartwoodCommand
from memory.index import reader
from memory.index.embedder import load_embedder


class Command(HeartwoodCommand):
    help = "Download the embedding model and the reader unless they are cached, and load them."

    def handle(self, **options: Any) -> None:
        self.stdout.write(
            f"The embedding model {load_embedder(settings.EMBEDDING_MODEL).id} is ready."
        )
        if not reader.is_wanted():
            return
        try:
            reader.load_reader(settings.READER_MODEL)
        except Unavailable as error:
            # An installation that mirrors only the embedding model must still build.
            self.stderr.write(f"{error.message.rstrip('.')}. {reader.WITHOUT}")
        else:
            self.stdout.write(f"The reader {settings.READER_MODEL} is ready.")
