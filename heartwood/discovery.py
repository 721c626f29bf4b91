"""Imports the modules in which features register their tools, tasks and events."""

import pkgutil
from importlib import import_module
from importlib.util import find_spec

APPS = ("heartwood", "audit", "judge", "memory")


def import_modules(name: str) -> None:
    """Import a module, or a package with every module in it."""
    for module in pkgutil.iter_modules(getattr(import_module(name), "__path__", [])):
        import_module(f"{name}.{module.name}")


def import_app_modules(name: str) -> None:
    for app in APPS:
        if find_spec(f"{app}.{name}"):
            import_modules(f"{app}.{name}")
