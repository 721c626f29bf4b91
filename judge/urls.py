"""This app's routes, all under /console/."""

from heartwood.console.pages import GET_AND_POST, Nav, Page, Section, open_to
from heartwood.console.requests import Audience
from judge.admin import JudgedRecallAdmin
from judge.console import policy, review

pages = [
    *open_to(
        Audience.ADMINS,
        Page("judge/", policy.policy_page, "judge", GET_AND_POST),
        Page("judge/recalls/", JudgedRecallAdmin.view, "judge_recalls"),
        Page("judge/report/", review.report_page, "judge_report"),
        Page("judge/trace/<uuid:decision_id>/copy/", review.copy_page, "judge_copy", GET_AND_POST),
    )
]
navigation = [Nav("judge", "Judge", "judge", Section.ORGANIZATION, 30)]
