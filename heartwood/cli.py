"""The entry point behind both `manage.py` and the installed `heartwood` command."""

import os
import sys

from heartwood import __version__

# These run on machines that hold no installation, and must not leave one behind.
STANDALONE_COMMANDS = {
    "help",
    "--help",
    "-h",
    "download_model",
    "hook",
    "mcp",
    "verify_export",
    "verify_receipt",
}


def main() -> None:
    """Each branch imports only what it needs, because the hook runs before every prompt."""
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    if command in ("version", "--version"):
        sys.stdout.write(f"{__version__}\n")
    elif command == "hook" and {"--help", "-h"}.isdisjoint(sys.argv):
        from heartwood.management import hook

        hook.main(sys.argv[2:])
    else:
        _run_in_django(command)


def _run_in_django(command: str) -> None:
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    from heartwood.datadir import prepare_data_dir

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "heartwood.settings")
    try:
        if command not in STANDALONE_COMMANDS:
            prepare_data_dir(settings.DATA_DIR, settings.DATABASES["default"])
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
