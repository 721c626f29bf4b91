from argparse import ArgumentParser
from typing import Any

from heartwood.actor import Actor
from heartwood.errors import Invalid, NotFound
from heartwood.management.base import HeartwoodCommand, find_organization
from memory.accounts.spaces import REVIEW_OUTCOMES, set_review
from memory.models import PERSONAL, ReviewMode


class Command(HeartwoodCommand):
    help = "Set which agent writes in a project space wait for a person."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("slug", metavar="SPACE")
        parser.add_argument("--mode", required=True, choices=ReviewMode.values)

    def handle(self, *, org: str, slug: str, mode: str, **options: Any) -> None:
        organization, slug = find_organization(org), slug.lower()
        if slug == PERSONAL:
            raise Invalid("Each member sets review for their personal space, in the console.")
        if (space := organization.spaces.filter(slug=slug).first()) is None:
            raise NotFound(f"{organization} has no space {slug!r}.")
        set_review(actor=Actor.operator(organization.id), space=space, mode=ReviewMode(mode))
        self.stdout.write(f"In {space}, {REVIEW_OUTCOMES[ReviewMode(mode)]} for a person.")
