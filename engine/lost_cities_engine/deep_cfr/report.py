"""A line of a run's metrics, and the picture of them all. This imports no torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec


class Report(msgspec.Struct, kw_only=True, omit_defaults=True):
    """`progress` runs from 0 to 1. It and the next three count from the start of the run."""

    event: Literal["progress", "trial", "stopped", "finished"]
    progress: float
    seconds: float
    iterations: int
    games: int
    # Of the games since the last progress report. Handshakes and expeditions are a seat's.
    turns: float | None = None
    handshakes: float | None = None
    expeditions: float | None = None
    critic_error: float | None = None
    # Of a trial, in points a game.
    candidate: Literal["average", "strategy"] | None = None
    against_best: float | None = None
    against_heuristic: float | None = None
    kept: bool | None = None


PANELS = {
    "Margin at each trial, points a game": ("against_heuristic", "against_best"),
    "Critic's error, points": ("critic_error",),
    "Laid by a seat in a game": ("expeditions", "handshakes"),
    "Turns in a game": ("turns",),
}


def draw_curve(reports: Sequence[Report], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 6), layout="constrained")
    for place, (title, fields) in enumerate(PANELS.items(), 1):
        axes = figure.add_subplot(2, 2, place, title=title, xlabel="games")
        for field in fields:
            known = [report for report in reports if getattr(report, field) is not None]
            axes.plot(
                [report.games for report in known],
                [getattr(report, field) for report in known],
                marker="o" if len(known) < 30 else None,
                label=field.replace("_", " "),
            )
        axes.grid(alpha=0.3)
        axes.locator_params(nbins=6)
        if len(fields) > 1:
            axes.legend()
    figure.savefig(path)
