from importlib import import_module

from django.apps import AppConfig


class HeartwoodConfig(AppConfig):
    name = "heartwood"

    def ready(self) -> None:
        import_module("heartwood.celery")
        import_module("heartwood.checks")
