from importlib import import_module

from django.apps import AppConfig


class JudgeConfig(AppConfig):
    name = "judge"

    def ready(self) -> None:
        import_module("judge.events")
        import_module("judge.health")
        import_module("judge.lifecycle")
        import_module("judge.metrics")
        import_module("judge.review.index")
