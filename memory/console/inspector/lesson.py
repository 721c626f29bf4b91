"""The lesson's page, and the tour through its four verdicts."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django_htmx.http import replace_url

from heartwood.console.addresses import asked_in, sealed_address
from heartwood.console.requests import ConsoleRequest
from memory.console.inspector.display import describe_run, respond
from memory.console.inspector.forms import SettingsForm
from memory.console.inspector.wording import Headline
from memory.inspector.lesson import Answer, Grade, answer_from, inspect_lesson, the_lesson


@dataclass(frozen=True)
class Step:
    """`changes` are made to the opening settings."""

    grade: Grade
    changes: dict[str, Any]
    text: str


TOUR = [
    Step(
        Grade.WRONG,
        {},
        "The agreed limit is 3, but both memories that say so are older than the maximum age. "
        "A look-alike about the orders database takes their place, and the agent sounds just as "
        "sure. A larger top-k or budget will not help: try them.",
    ),
    Step(
        Grade.GUESSED,
        {"kind": "episodic"},
        "Now only episodic memories pass, and none in the tray states a limit. The agent falls "
        "back on a default. It happens to be right, but nothing that it recalled supports it.",
    ),
    Step(
        Grade.REPORTED,
        {"on_missing": "report"},
        "The same tray as in the first step, but the agent is set to report when the evidence is "
        "missing. You get no answer, which is better than a wrong one.",
    ),
    Step(
        Grade.ANSWERED,
        {"max_age_days": 50},
        "A maximum age of 50 days lets both needed memories in, and they outscore the look-alike. "
        "One setting made the difference. Now lower the budget, or switch the tenant.",
    ),
]


HEADLINES = {
    Grade.ANSWERED: (
        "green",
        "check-circle",
        "The agent says {limit}, from needed memory {source}.",
    ),
    Grade.WRONG: ("red", "x-circle", "The agent says {limit}, from look-alike {source}."),
    Grade.GUESSED: ("amber", "alert", "The agent guesses {limit}, with nothing to go on."),
    Grade.REPORTED: ("blue", "info", "No needed memory is in the tray, and the agent says so."),
}


def lesson(request: ConsoleRequest) -> HttpResponse:
    steps = {str(number): step for number, step in enumerate(TOUR, start=1)}
    opened_at = steps.get(request.GET.get("step", ""), TOUR[0])
    asked = asked_in(request)
    form = _form(asked or _settings_of(opened_at))
    context: dict[str, Any] = {
        "form": form,
        "action": request.path,
        "lesson": the_lesson(),
        "tour": TOUR,
    }
    if form.is_valid():
        board = inspect_lesson(
            tenant=form.cleaned_data["asker"], question=form.question(the_lesson().question)
        )
        answer = answer_from(board)
        context["run"] = describe_run(board, form, headline=_headline(answer), answer=_says(answer))
        context["step"] = next((step for step in TOUR if _is_at(form, step)), None)
    response = respond(request, "console/inspector/lesson.html", context)
    if request.htmx:
        return replace_url(response, sealed_address(request, request.path, asked))
    return response


def _form(data: Any) -> SettingsForm:
    form = SettingsForm(data, askers={tenant: tenant for tenant in the_lesson().needed})
    form.fields["asker"].label = "Tenant asking"
    return form


def _settings_of(step: Step) -> dict[str, Any]:
    opening = the_lesson().opening_settings
    return opening | {"asker": opening["tenant"]} | step.changes


def _is_at(form: SettingsForm, step: Step) -> bool:
    at_step = _form(_settings_of(step))
    return at_step.is_valid() and at_step.cleaned_data == form.cleaned_data


def _says(answer: Answer) -> str:
    if answer.limit is None:
        return "The agent says: “I have no evidence for that.”"
    return f"The agent says: “The retry limit is {answer.limit} attempts.”"


def _headline(answer: Answer) -> Headline:
    tone, icon, text = HEADLINES[answer.grade]
    text = text.format(limit=answer.limit, source=answer.source and answer.source.title)
    return Headline(tone, icon, answer.grade.capitalize(), text)
