"""The demo organization."""

import pytest

from audit.models.retrieval import Line
from heartwood.errors import Conflict
from memory.access import access_for_member
from memory.demo import fill_demo, notes, organization
from memory.models import Note
from memory.notes.conflicts import look_for_conflicts


def test_the_demo_resumes_after_a_stop_and_then_changes_nothing(owner, teammate, monkeypatch):
    monkeypatch.setattr(organization.calls, "MONTH", [])
    with monkeypatch.context() as interrupted:
        interrupted.delattr(organization, "revoke_token")
        with pytest.raises(NameError):
            fill_demo(owner.user)
    made = Note.objects.count(), Line.objects.count()

    demo = fill_demo(owner.user)
    assert (Note.objects.count(), Line.objects.count()) == made
    line_ids = set(Line.objects.values_list("id"))
    assert fill_demo(owner.user) == demo
    assert set(Line.objects.values_list("id")) == line_ids
    assert not Note.objects.exclude(space__organization=demo).exists()
    assert demo.memberships.get().is_admin
    look = look_for_conflicts(access=access_for_member(demo.memberships.get()))
    assert {(each.older.text, each.newer.text) for each in look.conflicts} == set(notes.UNSETTLED)
    with pytest.raises(Conflict):
        fill_demo(teammate.user)
