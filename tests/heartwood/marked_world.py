"""An organization in which every piece of text carries a marker that says who may see it."""

from uuid import UUID

from audit.models.retrieval import BlindSpot, Line
from heartwood.classification import Level
from judge.models import JudgedRecall, Mode
from judge.policies import set_policy
from memory.accounts.admin_keys import create_admin_key
from memory.accounts.domains import allow_domain, set_admission
from memory.accounts.invitations import invite
from memory.accounts.members import change_member
from memory.accounts.spaces import create_space, set_review
from memory.inspector.checks import save_check
from memory.models import Kind, ReviewMode
from memory.notes.changes import Change, edit_note
from memory.notes.settling import Keep, settle_conflict
from memory.pins.layout import pin_note
from memory.recall.question import Filters, Question
from tests.support.end_users import end_user_of, looking_after
from tests.support.oauth import OAuthClient
from tests.support.people import Person
from tests.support.uploads import preview, upload

MARKUP = "\"'><x-y>"
WHO_MAY_SEE = {
    "mkpersonal": {"owner"},
    "mkclassified": {"owner"},
    "mkungranted": {"owner"},
    "mktrashed": {"owner"},
    "mkproposed": {"owner"},
    "mkflagged": {"owner"},
    "mkquery": {"owner"},
    "mkupload": {"owner"},
    "mkenduser": {"owner"},
    "mkagent": {"owner", "admin"},
    "mkinvitation": {"admin"},
    "mkadminkey": {"admin"},
    "mkmembers": {"owner", "admin", "teammate"},
}
# Every note is about this, so a search for it finds whatever it can reach.
BAIT = "zebra crossing"


def marked(marker, words=BAIT):
    return f"{words} {marker} {MARKUP}"


def note(marker, **labels):
    text = marked(marker)
    texts = dict.fromkeys(["title", "body", "category", "subject", "thread", "source"], text)
    return texts | {"tags": [text]} | labels


class MarkedWorld:
    def __init__(self, owner, admin, run_background):
        organization = owner.organization
        for person, level in [(owner, Level.RESTRICTED), (admin, Level.INTERNAL)]:
            rights = {"is_admin": person is admin, "clearance": level}
            change_member(actor=admin.actor, membership=person.membership, **rights)
        Person(organization, "second-admin", is_admin=True)
        closed = create_space(
            actor=admin.actor, organization=organization, slug="closed", writers=[owner.membership]
        )
        invitation, _ = invite(inviter=admin.membership, label=marked("mkinvitation"))
        key, _ = create_admin_key(
            actor=admin.actor, membership=admin.membership, name=marked("mkadminkey")
        )
        domain = allow_domain(organization=organization, name="mkinvitation.example")
        barred = [f"{MARKUP}@{domain}"]
        set_admission(actor=admin.actor, domain=domain, is_admitted=True, barred_addresses=barred)

        agent = owner.agent(marked("mkagent", "scribe"), clearance=Level.RESTRICTED)
        personal = agent.create_note(**note("mkpersonal"))["note_id"]
        agent.edit_note(note_id=personal, operation="append", content=marked("mkpersonal", "more"))
        agent.create_note(**note("mkungranted", space="closed"))
        agent.delete_note(note_id=agent.create_note(**note("mktrashed"))["note_id"])
        shared = owner.agent(marked("mkmembers", "herald")).create_note(
            **note("mkmembers", space="team")
        )
        classified = agent.create_note(
            **note("mkclassified", space="team", classification="restricted"),
            supersedes=[shared["note_id"]],
        )
        owner.agent().create_note(**note("mkmembers", space="team"))

        OAuthClient.register(client_name=marked("mkagent", "client")).connect(owner)

        older, newer = self._conflict(agent, "mkpersonal", space="personal")
        self._conflict(agent, "mkclassified", space="team", classification="restricted")
        kept = self._conflict(agent, "mkungranted", space="closed")
        settle_conflict(access=owner.access, older_id=kept[0], newer_id=kept[1], keep=Keep.BOTH)

        pin = pin_note(
            access=owner.access,
            note_id=UUID(personal),
            space="personal",
            set_name=marked("mkpersonal"),
        )
        pin_note(
            access=owner.access,
            note_id=UUID(classified["note_id"]),
            space="team",
            set_name=marked("mkclassified"),
        )
        for space, level in [("personal", "internal"), ("team", "restricted")]:
            hidden = note("mkflagged", space=space, classification=level)
            agent.create_note(**hidden | {"body": marked("mkflagged", "in\u200bside")})
        set_review(actor=admin.actor, space=closed, mode=ReviewMode.ALL)
        proposal = agent.create_note(**note("mkproposed", space="closed"))
        # Anyone may read what this one says, but not the note that it would retire.
        restricted = UUID(classified["note_id"])
        edit_note(
            access=owner.access, note_id=restricted, change=Change(labels={"protected": True})
        )
        agent.create_note(**note("mkproposed", space="team"), supersedes=[str(restricted)])

        failing = Question(query=marked("mkquery"), filters=Filters(kind=Kind.EPISODIC))
        check = save_check(
            membership=owner.membership,
            token=agent.token,
            question=failing,
            needed_ids=[UUID(personal)],
        )

        # The restricted note holds these recalls back, so they are recorded but not sent.
        set_policy(actor=admin.actor, organization_id=organization.id, mode=Mode.ON)
        for _ in range(2):
            recall = agent.recall(query=marked("mkquery"))
            agent.search(query=marked("mkquery", "tax rates in Peru"), category=marked("mkquery"))
            agent.recall(query=marked("mkquery"), kind="episodic")
            agent.refused("get_note", title=marked("mkquery", "absent"))
        agent.get_note(note_id=personal)
        end_user = self._end_user(owner)
        run_background()

        def table(marker):
            cell = marked(marker).replace('"', '""')
            return {f"{marked(marker)}.csv": f'Name,"{cell}"\n"{cell}","{cell}"'}

        imported = upload(owner, table("mkpersonal")).context["run"]
        waiting = preview(owner, table("mkupload"), space="team").context["upload"]

        # The arguments of routes, by name.
        self.arguments = {
            "note_id": personal,
            "app_id": end_user.app_id,
            "end_user_id": end_user.id,
            "number": 1,
            "token_id": agent.token.id,
            "member_id": owner.membership.id,
            "user_id": owner.user.id,
            "space_id": closed.id,
            "invitation_id": invitation.id,
            "key_id": key.id,
            "domain_id": domain.id,
            "recall_id": recall["recall_id"],
            "decision_id": JudgedRecall.objects.values_list("pk", flat=True)[0],
            "line_id": Line.objects.filter(tool="recall").values_list("pk", flat=True)[0],
            "spot_id": BlindSpot.objects.values_list("pk", flat=True)[0],
            "check_id": check.id,
            "pin_id": pin.id,
            "proposal_id": proposal["proposal_id"],
            "import_id": imported.id,
            "upload_id": waiting.id,
            "older_id": older,
            "newer_id": newer,
            "seq": 0,
            "secret": "not-the-secret",
        }
        words = {"q": BAIT, "query": BAIT, "name": BAIT, "by": "note", "note": personal}
        self.fields = tuple((name, str(value)) for name, value in (self.arguments | words).items())

    @staticmethod
    def _end_user(owner):
        """Their ID is marked too."""
        shop, name = owner.agent(marked("mkagent", "shop"), app_name="shop"), marked("mkenduser")
        served = shop.serving(name)
        kept = served.create_note(**note("mkenduser"))["note_id"]
        access = looking_after(owner, shop, name)
        edit_note(access=access, note_id=UUID(kept), change=Change(labels={"protected": True}))
        served.edit_note(note_id=kept, operation="append", content=marked("mkenduser", "more"))
        served.create_note(**note("mkenduser") | {"body": marked("mkenduser", "in\u200bside")})
        served.delete_note(note_id=served.create_note(**note("mkenduser"))["note_id"])
        served.recall(query=marked("mkenduser"))
        pin_note(access=access, note_id=UUID(kept), space="personal", set_name=name)
        return end_user_of(shop, name)

    @staticmethod
    def _conflict(agent, marker, **labels):
        facts = [f"{marked(marker)} is on floor {floor}." for floor in (3, 4)]
        labels |= {"subject": marked(marker)}
        return [
            UUID(agent.remember_about_project(fact=each, **labels)["note_id"]) for each in facts
        ]
