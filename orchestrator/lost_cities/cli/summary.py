"""How the result of a match is shown."""

from lost_cities.cli.output import plus_minus, say
from lost_cities_engine import Rules
from lost_cities_engine.arena.statistics import Summary


def print_summary(
    names: tuple[str, str], rules: Rules, seed: int | None, summary: Summary, *, errors: bool = True
) -> None:
    """Without `errors`, the intervals are left out: they assume a fixed number of games."""
    deals = "paired deals" if summary.paired else "fresh deals"
    seeded = "" if seed is None else f", seed {seed}"
    games = f"{summary.games:,} game{'s' * (summary.games != 1)}"
    say(f"{names[0]} against {names[1]}: {games}, {rules.name}, {deals}{seeded}")
    low, high = summary.win_rate_interval
    lines = {
        "Won, tied, lost": f"{summary.wins:,}, {summary.ties:,}, {summary.losses:,}",
        "Win rate": f"{summary.win_rate:.1%}" + f" ({low:.1%} to {high:.1%})" * errors,
    }
    if summary.mean_margin is not None:
        lines["Mean score"] = f"{summary.mean_score:.1f} to {summary.mean_opponent_score:.1f}"
        lines["Margin"] = plus_minus(summary.mean_margin, summary.margin_error if errors else None)
    if summary.adjusted_margin is not None:
        error = summary.adjusted_margin_error if errors else None
        lines["Margin less luck"] = plus_minus(summary.adjusted_margin, error)
    if summary.forfeits or summary.opponent_forfeits:
        lines["Forfeits"] = (
            f"{summary.forfeits:,} by {names[0]}, {summary.opponent_forfeits:,} by {names[1]} "
            "(losses, left out of the margin)"
        )
    for label, value in lines.items():
        say(f"  {label:<18}{value}")
