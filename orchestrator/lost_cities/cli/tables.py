"""How tournaments and the ladder are shown."""

import time
from collections.abc import Sequence

from lost_cities.cli.messages import plain
from lost_cities.cli.output import plus_minus, print_table, say
from lost_cities.v1 import tournaments_pb2 as pb

_UNITS = (("days", 86_400), ("hours", 3_600), ("minutes", 60))


def duration(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(2, seconds):.0f} seconds"


def moment(seconds_since_epoch: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds_since_epoch))


def headline(tournament: pb.Tournament) -> str:
    t = tournament
    round = f", round {t.round} of {t.rounds}" * (t.format == "swiss")
    games = f"{t.finished:,} of {t.games:,} games" + f", {t.voided:,} void" * bool(t.voided)
    return f"{t.name} ({t.id}): {t.format}, {t.rules}, {t.state}{round}, {games}"


def forecast(preview: pb.TournamentPreview) -> str:
    games, estimate = f"{preview.games:,} games", preview.estimate
    if all(entrant.built_in for entrant in preview.entrants):
        return f"{games}: about {duration(estimate.at_once)}."
    return (
        f"{games}: about {duration(estimate.at_once)} if bots answer at once, "
        f"{duration(estimate.at_a_second_a_turn)} at up to a second a turn, and "
        f"{duration(estimate.at_full_clocks)} if they use all of their clocks."
    )


def offline(entrants: Sequence[pb.Entrant]) -> str:
    return ", ".join(one.name for one in entrants if not one.online and not one.withdrawn)


def print_entrants(entrants: Sequence[pb.Entrant]) -> None:
    rows = [
        (
            one.name,
            "built-in" if one.built_in else "online" if one.online else "offline",
            one.version or None,
            one.max_games or None,
        )
        for one in entrants
    ]
    print_table(("Entrant", "Status", "Version", "Games at once"), rows)


def print_standings(report: pb.Standings) -> None:
    tournament, rows = report.tournament, list(map(plain, report.standings))
    columns = {
        "#": [None if row["withdrawn"] else row["rank"] for row in rows],
        "Entrant": [row["name"] + " (withdrawn)" * row["withdrawn"] for row in rows],
    }
    if tournament.format == "swiss":
        columns["Points"] = [f"{row['points']:g}" for row in rows]
        columns["Buchholz"] = [f"{row['buchholz']:g}" for row in rows]
    columns["Games"] = [f"{row['games']:,}" for row in rows]
    columns["Score"] = [f"{row['score']:.1%}" if row["games"] else None for row in rows]
    columns["Interval"] = [f"{100 * r['score_low']:.0f}-{r['score_high']:.0%}" for r in rows]
    columns["Margin"] = [plus_minus(row["mean_margin"], row["margin_error"]) for row in rows]
    if tournament.critic:
        adjusted = [plus_minus(r["adjusted_margin"], r["adjusted_margin_error"]) for r in rows]
        columns["Less luck"] = adjusted
    if any(row["forfeits"] for row in rows):
        columns["Forfeits"] = [f"{row['forfeits']:,}" for row in rows]
    print_table(list(columns), zip(*columns.values(), strict=True), headline(tournament))
    say(f"Ranked by {', then '.join(report.order_of_merit)}.")
    say("Intervals are 95%. A forfeit is a loss, and stays out of margins.")
    if tournament.luck_note:
        say(tournament.luck_note)
    if tournament.luck_pending:
        say(f"The luck of {tournament.luck_pending:,} games is still to be measured.")
    if tournament.state in ("running", "paused") and (away := offline(report.entrants)):
        say(f"Offline: {away}")


def print_crosstable(report: pb.Standings) -> None:
    cells = {(c.name, c.opponent): f"{c.points / c.games:.0%}" for c in report.crosstable}
    names = [row.name for row in report.standings]
    rows = [
        (number, name, *(cells.get((name, other)) for other in names))
        for number, name in enumerate(names, 1)
    ]
    headers = ("#", "Entrant", *map(str, range(1, len(names) + 1)))
    print_table(headers, rows, "\nEach row's score against each column:")
