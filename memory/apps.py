from django.apps import AppConfig

from heartwood.health import Finding, State, probe
from heartwood.server import server_starting


class MemoryConfig(AppConfig):
    name = "memory"

    def ready(self) -> None:
        probe("model")(model_health)
        server_starting.connect(load_model)


def load_model(**_: object) -> None:
    from memory.index.model import current_model

    current_model()


def model_health() -> Finding:
    from memory.index.model import KEYWORDS_ONLY, current_model

    return Finding(State.OK) if current_model() else Finding(State.DEGRADED, KEYWORDS_ONLY)
