from dataclasses import replace

from memory.access import access_for_person
from memory.accounts.end_users import find_end_user


def end_user_of(agent, name):
    return find_end_user(agent.token.app, name)


def looking_after(owner, agent, name):
    """The rights of the app's owner, with this end user's space as `personal`."""
    return access_for_person(replace(owner.actor, end_user_id=end_user_of(agent, name).id))
