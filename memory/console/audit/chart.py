"""The geometry of the chart of calls by day, in percent, so that it fits any width."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.html import format_html
from django.utils.safestring import SafeString

from audit.retrieval.summaries import Day

BAR_SHARE_OF_SLOT = 0.72
# One call must show beside a day with thousands.
LEAST_HEIGHT = 3.0
# Each stands in front of the one before, so its height includes those after it.
_LAYERS = (
    '<rect height="{}"/><rect class="fill-weak" height="{}"/>'
    '<rect class="fill-filtered" height="{}"/><rect class="fill-empty" height="{}"/>'
)


@dataclass(frozen=True, kw_only=True)
class Bar:
    label: str
    x: str
    layers: SafeString


@dataclass(frozen=True, kw_only=True)
class Chart:
    days: Sequence[Day]
    bars: list[Bar]
    bar_width: str
    peak: int
    calls: int
    weak: int
    filtered: int
    empty: int

    @property
    def answered_percent(self) -> int:
        """Rounded down, so that 100 means every call."""
        answered = self.calls - self.weak - self.filtered - self.empty
        return 100 * answered // self.calls if self.calls else 0


def chart_of(days: Sequence[Day]) -> Chart:
    peak, slot = max(day.calls for day in days), 100 / len(days)

    def height(calls: int) -> str:
        return f"{max(100 * calls / peak, LEAST_HEIGHT) if calls else 0:.1f}%"

    bars = [
        Bar(
            label=f"{day.date.day} {day.date:%b}: {day.calls:,} asked, {day.weak:,} weak, "
            f"{day.filtered:,} filtered, {day.empty:,} empty",
            x=f"{slot * (place + (1 - BAR_SHARE_OF_SLOT) / 2):.2f}%",
            layers=format_html(
                _LAYERS, *map(height, (day.calls, day.missed, day.missed - day.weak, day.empty))
            ),
        )
        for place, day in enumerate(days)
        if day.calls
    ]
    return Chart(
        days=days,
        bars=bars,
        bar_width=f"{slot * BAR_SHARE_OF_SLOT:.2f}%",
        peak=peak,
        calls=sum(day.calls for day in days),
        weak=sum(day.weak for day in days),
        filtered=sum(day.filtered for day in days),
        empty=sum(day.empty for day in days),
    )
