"""The entry point behind both `manage.py` and the installed `heartwood` command."""

import os
import sys

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from heartwood import __version__
from heartwood.datadir import prepare_data_dir

# These run on machines that hold no installation, and must not leave one behind.
STANDALONE_COMMANDS = {
    "help",
    "--help",
    "-h",
    "download_model",
    "mcp",
    "verify_export",
    "verify_receipt",
}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "heartwood.settings")
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    if command in ("version", "--version"):
        sys.stdout.write(f"{__version__}\n")
        return
    try:
        if command not in STANDALONE_COMMANDS:
            prepare_data_dir(settings.DATA_DIR, settings.DATABASES["default"])
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
