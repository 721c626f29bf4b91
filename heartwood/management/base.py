"""The base of Heartwood's management commands, and the arguments that they share."""

import sys
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db import Error as DatabaseError
from django.db.migrations.executor import MigrationExecutor

from heartwood.classification import Level
from heartwood.errors import NotFound, Refusal
from heartwood.models import Membership, Organization, User


class HeartwoodCommand(BaseCommand):
    """A command that fails with one line naming the cause, and no traceback."""

    requires_system_checks: Any = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)

        def fail_without_usage(message: str) -> NoReturn:
            sys.stderr.write(f"CommandError: {message}. See {subcommand} --help.\n")
            sys.exit(2)

        if parser.called_from_command_line:
            parser.error = fail_without_usage  # type: ignore[method-assign]
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.message) from refusal
        except DatabaseError as error:
            raise CommandError(_explain_database_error(error)) from error
        except UnicodeEncodeError as error:
            raise CommandError("An argument is not valid UTF-8 text.") from error
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise CommandError(cause) from error


def _explain_database_error(error: DatabaseError) -> str:
    try:
        if connection.connection is not None and has_unapplied_migrations():
            return "The database is not set up for this version. Run the migrate command first."
    except DatabaseError:
        pass
    first_line = str(error).partition("\n")[0]
    return f"The database failed: {first_line}"


def has_unapplied_migrations(alias: str = DEFAULT_DB_ALIAS) -> bool:
    executor = MigrationExecutor(connections[alias])
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def add_level_argument(parser: ArgumentParser, flag: str, *, help: str) -> None:
    parser.add_argument(flag, type=str.lower, choices=Level.labels, help=help)


def level_or_none(label: str | None) -> Level | None:
    return Level.named(label) if label else None


def find_organization(slug: str) -> Organization:
    try:
        return Organization.objects.get(slug=slug.lower())
    except Organization.DoesNotExist:
        raise NotFound(f"There is no organization {slug!r}.") from None


def find_user(username: str) -> User:
    if (user := User.objects.filter(username__iexact=username).first()) is None:
        raise NotFound(f"There is no user {username!r}.")
    return user


def find_member(organization: Organization, username: str) -> Membership:
    try:
        return organization.memberships.select_related("user").get(user__username__iexact=username)
    except Membership.DoesNotExist:
        raise NotFound(f"{username!r} is not a member of {organization}.") from None


def confirm(question: str, *, otherwise: str) -> None:
    """Go on only if a person at a terminal types yes."""
    if sys.stdin is not None and sys.stdin.isatty():
        with suppress(EOFError):
            if input(f"{question} Type yes to go on: ").strip().lower() == "yes":
                return
        raise CommandError(otherwise)
    raise CommandError(f"{otherwise} To go on without being asked, add --yes.")
