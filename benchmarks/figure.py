"""One measured figure, and the timer that most benchmarks use."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Figure(NamedTuple):
    """With a target, the figure should be at least `least` or at most `most`."""

    name: str
    value: float
    unit: str
    least: float | None = None
    most: float | None = None

    @property
    def target(self) -> str:
        if self.least is not None:
            return f"≥ {self.least:,g}: {'met' if self.value >= self.least else 'MISSED'}"
        if self.most is not None:
            return f"≤ {self.most:,g}: {'met' if self.value <= self.most else 'MISSED'}"
        return ""


def per_cpu_second(work: Callable[[], int], seconds: float = 1.0) -> float:
    """Repeat `work`, which returns how much it did, and give the amount per second of CPU."""
    done, start = 0, time.process_time()
    while (spent := time.process_time() - start) < seconds:
        done += work()
    return done / spent
