"""The chain events that the judge writes. docs/judge.md lists their fields."""

from audit.events import declare

POLICY_CHANGED = declare("judge.policy_changed", "changed the judge's policy")
HOLD_PLACED = declare("judge.hold_placed", "put the judge on hold")
HOLD_RELEASED = declare("judge.hold_released", "released the judge's hold")
PREVIEWED = declare("judge.previewed", "previewed a judge request")

# These three are filed under the egress decision's ID.
REQUEST_PREPARED = declare("judge.prepared", "had a request prepared for the judge")
RECORDED = declare("judge.recorded", "had a judged recall recorded")
COPY_CHECKED = declare(
    "judge.copy_checked",
    "checked a copy of a judge request",
    unless=("matches", "checked a copy that was not the judge request"),
)
