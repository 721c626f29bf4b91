"""The project: settings, wiring, organizations and the console's frame. It imports no app."""

__version__ = "0.1.0"
