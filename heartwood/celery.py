"""The Celery application. `heartwood.background` is how the rest of the code reaches it."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "heartwood.settings")

app = Celery("heartwood")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
