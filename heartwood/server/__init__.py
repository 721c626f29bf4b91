"""Serving: the ASGI application's parts, and the process that runs it."""

from django.dispatch import Signal

# Sent once in each server process, before it takes requests. Receivers may block, and may query.
server_starting = Signal()
# Sent once the last request has been answered.
server_stopping = Signal()
