"""The geometry of a line chart, in percent of its frame, for templates/parts/chart.html."""

from collections.abc import Callable, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

Points = Sequence[tuple[float, float]]


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[tuple[float, str]]  # each one's value and label

    @classmethod
    def over(
        cls,
        values: Sequence[float],
        label: Callable[[float], str] = "{:z,g}".format,
        least_span: float = 0,
        rounded: bool = True,
    ) -> "Axis":
        """With about four round ticks. A rounded axis begins and ends on one."""
        low, high = min(values), max(values)
        lacking = max(0, (least_span or abs(high) / 1e3 or 1) - (high - low))
        low, high = (low - lacking / 2, high + lacking / 2) if rounded else (low, high + lacking)
        rough = (high - low) / 5
        unit = 10 ** floor(log10(rough))
        step = next(size * unit for size in (1, 2, 5, 10) if size * unit >= rough)
        first, last = (floor, ceil) if rounded else (ceil, floor)
        ticks = [n * step for n in range(first(low / step), last(high / step) + 1)]
        if rounded:
            low, high = ticks[0], ticks[-1]
        return cls(low, high, [(tick, label(tick).replace("-", "−")) for tick in ticks])

    def share(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


class Chart(NamedTuple):
    across: Axis
    up: Axis

    def x(self, value: float) -> float:
        return self.across.share(value)

    def y(self, value: float) -> float:
        return round(100 - self.up.share(value), 2)

    def path(self, points: Points) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)
