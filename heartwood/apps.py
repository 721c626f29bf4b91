from importlib import import_module

from django.apps import AppConfig
from django.contrib.admin.apps import SimpleAdminConfig


class HeartwoodConfig(AppConfig):
    name = "heartwood"

    def ready(self) -> None:
        import_module("heartwood.background")
        import_module("heartwood.checks")


class ConsoleConfig(SimpleAdminConfig):
    """Each app's `urls` imports its `admin`. The stock ones would list every tenant's users."""

    default_site = "heartwood.console.site.ConsoleSite"
