"""The cast of the tests: members, who can sign in and make agents."""

from itertools import count

from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.test import Client

from heartwood.actor import Actor
from memory.access import access_for_member
from memory.accounts.admin_keys import create_admin_key
from memory.accounts.members import add_member, find_or_create_user
from memory.accounts.tokens import create_token
from tests.support.agents import Agent
from tests.support.managers import Manager

PASSWORD = "only-in-tests-7391"
# One round keeps the tests quick, and real servers still accept it.
PASSWORD_HASH = PBKDF2PasswordHasher().encode(PASSWORD, "a-salt-for-the-tests-only", iterations=1)


class Person:
    def __init__(self, organization, username, *, agent_class=Agent, **rights):
        self.organization = organization
        self.user, _ = find_or_create_user(username)
        self.user.password = PASSWORD_HASH
        self.user.save()
        self.membership = add_member(
            actor=Actor.operator(organization.id),
            organization=organization,
            user=self.user,
            **rights,
        )
        self._agent_class = agent_class
        self._agent_numbers = count(1)

    @property
    def actor(self):
        self.membership.refresh_from_db()
        return Actor.person(self.membership)

    @property
    def access(self):
        self.membership.refresh_from_db()
        return access_for_member(self.membership)

    def agent(self, name=None, **token_options):
        token, secret = create_token(
            actor=self.actor,
            membership=self.membership,
            name=name or f"agent-{next(self._agent_numbers)}",
            **token_options,
        )
        return self._agent_class(secret, token)

    def admin_key(self, name="script", **options):
        key, secret = create_admin_key(
            actor=self.actor, membership=self.membership, name=name, **options
        )
        return Manager(secret, key)

    def console(self):
        """A Django test client that is signed in as this person."""
        client = Client()
        client.force_login(self.user, backend="django.contrib.auth.backends.ModelBackend")
        return client
