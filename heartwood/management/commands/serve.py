from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from heartwood.management.base import HeartwoodCommand
from heartwood.server import process


class Command(HeartwoodCommand):
    help = "Check the settings, migrate the database, and serve the console, the API and MCP."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=process.port_number, default=8000)
        parser.add_argument("--workers", type=int, default=1, help="Server processes.")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1:
            raise CommandError("--workers must be at least 1.")
        listener = process.listen(host, port)
        process.check_and_migrate()
        self.stdout.write(f"Serving {settings.PUBLIC_URL}/console/ (Ctrl-C stops it)")
        self.stdout.flush()
        process.serve(listener, workers=workers)
