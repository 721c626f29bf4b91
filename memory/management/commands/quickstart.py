import json
import secrets
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import transaction

from audit.chain.signing import signing_key
from heartwood.actor import Actor
from heartwood.management.base import HeartwoodCommand
from heartwood.models import Organization, User
from heartwood.server import process
from memory.accounts.members import add_member
from memory.accounts.organizations import create_organization
from memory.accounts.passwords import password_link
from memory.accounts.tokens import create_token
from memory.demo import fill_demo
from memory.index.embedder import current_embedder
from memory.index.reader import current_reader

ORGANIZATION, ADMIN, AGENT = "default", "admin", "quickstart"
EXAMPLES = {
    "remember_about_user": {"fact": "I am vegetarian and allergic to peanuts."},
    "recall": {"query": "Do I have any food allergies?"},
}


class Command(HeartwoodCommand):
    help = "Set up whatever is missing, then serve on this machine. Safe to run again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=process.port_number, default=8000)
        parser.add_argument("--demo", action="store_true", help="Also fill a demo organization.")

    def handle(self, *, port: int, demo: bool, **options: Any) -> None:
        listener = process.listen("127.0.0.1", port)
        process.check_and_migrate()
        # Each key is made on its first use.
        str(settings.SECRET_KEY)
        signing_key()
        # Before the secrets are made, so that an interrupted download cannot lose them.
        current_embedder()
        current_reader()

        self.stdout.write(f"\nConsole:  {settings.PUBLIC_URL}/console/")
        self.stdout.write(f"Data:     {settings.DATA_DIR}")
        if Organization.objects.exists() or User.objects.exists():
            self._welcome_back()
        else:
            self._welcome(*_create_first_account())
        if demo:
            self._fill_demo()
        self.stdout.write("Ctrl-C stops the server.")
        self.stdout.flush()
        process.serve(listener, workers=1)

    def _welcome(self, password: str, token: str) -> None:
        self.stdout.write(f"Username: {ADMIN}\nPassword: {password}\nToken:    {token}")
        self.stdout.write("\nThe password and the token are not shown again. Keep them now.")
        if not settings.PASSWORD_SIGN_IN:
            link = password_link(User.objects.get(username=ADMIN))
            self.stdout.write(f"Passwords are off, so link single sign-on here:\n{link}")
        self.stdout.write("In another terminal, store a fact and recall it:\n")
        for tool, arguments in EXAMPLES.items():
            self.stdout.write(
                f"curl -s {settings.PUBLIC_URL}/api/v1/tools/{tool}"
                f" -H 'Authorization: Bearer {token}' -H 'Content-Type: application/json'"
                f" -d '{json.dumps(arguments)}'\n\n"
            )
        self.stdout.write("Connect Claude Code (the console's Agents page covers other clients):\n")
        self.stdout.write(
            f"claude mcp add --transport http --scope user heartwood {settings.PUBLIC_URL}/mcp"
            f" --header 'Authorization: Bearer {token}'\n\n"
        )

    def _fill_demo(self) -> None:
        operator = User.objects.filter(is_superuser=True).order_by("date_joined").first()
        if operator is None:
            raise CommandError("The demo needs an operator to own it. Run createsuperuser first.")
        self.stdout.flush()
        self.stdout.write(
            f"Demo: sign in as {operator.username}, switch to the organization "
            f"{fill_demo(operator)} at the top of the sidebar, and open Audit.\n\n"
        )

    def _welcome_back(self) -> None:
        is_installed = Path(sys.argv[0]).name == "heartwood"
        program = "heartwood" if is_installed else ".venv/bin/python manage.py"
        self.stdout.write("\nAlready set up. Your password and tokens work as before.")
        self.stdout.write(f"For a new token:    {program} create_token ORG USER NAME")
        self.stdout.write(f"For a new password: {program} reset_password USER\n\n")


@transaction.atomic
def _create_first_account() -> tuple[str, str]:
    organization = create_organization(slug=ORGANIZATION)
    operator = Actor.operator(organization.id)
    password = secrets.token_urlsafe(15)
    user = User.objects.create_superuser(ADMIN, password=password)
    membership = add_member(actor=operator, organization=organization, user=user, is_admin=True)
    _, token = create_token(actor=operator, membership=membership, name=AGENT)
    return password, token
