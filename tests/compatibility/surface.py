"""What programs may rely on. As a script, it prints that for the checkout it is run in."""

import json
import os
import sys

import django

APPS = ("heartwood", "audit", "judge", "memory")


def surface():
    from django.contrib import admin
    from django.core.management import get_commands, load_command_class
    from drf_spectacular.generators import SchemaGenerator

    from heartwood import environment
    from heartwood.celery import app
    from memory.mcp.catalog import listings

    app.loader.import_default_modules()
    commands = {
        name: _arguments(load_command_class(source, name).create_parser("manage.py", name))
        for name, source in get_commands().items()
        if source in APPS
    }
    described = {
        "openapi": SchemaGenerator().get_schema(public=True),
        "admin_openapi": _admin_openapi(),
        "mcp": {
            str(scope): {
                tool.name: {"input": tool.input_schema, "output": tool.output_schema}
                for tool in tools
            }
            for scope, tools in listings().items()
        },
        "commands": commands,
        "settings": sorted(environment.NAMES),
        "tasks": sorted(name for name in app.tasks if name.partition(".")[0] in APPS),
        "console": sorted(str(route.pattern) for route in admin.site.urls[0]),
    }
    return json.loads(json.dumps(described))


def _admin_openapi():
    try:
        from memory.api.admin.schema import AdminSchemaGenerator
    except ModuleNotFoundError:  # A release from before the management API.
        return {"paths": {}}
    return AdminSchemaGenerator().get_schema(public=True)


def _arguments(parser):
    """Flags by each of their spellings, and positional arguments by their place."""
    positional = [action for action in parser._actions if not action.option_strings]
    return {
        name: {
            "required": action.required,
            "takes_value": action.nargs != 0,
            "choices": action.choices and list(action.choices),
        }
        for action in parser._actions
        for name in action.option_strings or [f"argument {positional.index(action) + 1}"]
    }


if __name__ == "__main__":
    sys.path[0] = ""
    os.environ["DJANGO_SETTINGS_MODULE"] = "heartwood.settings"
    django.setup()
    json.dump(surface(), sys.stdout, sort_keys=True)
