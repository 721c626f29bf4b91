"""The Celery application. `heartwood.background` is how the rest of the code reaches it."""

import os

import django
from celery import Celery, signals

from heartwood.discovery import import_app_modules

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "heartwood.settings")

app = Celery("heartwood")
app.config_from_object("django.conf:settings", namespace="CELERY")


@signals.import_modules.connect
def _import_tasks(**_: object) -> None:
    django.setup()
    import_app_modules("tasks")
