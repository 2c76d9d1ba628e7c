"""Holds what the arena says at the end against what the bots saw. Each check yields violations."""

from collections import Counter

from lost_cities.v1.training_pb2 import JOB_STATE_FAILED, JOB_STATE_REGISTERED
from lost_cities_engine import InputError


def check_records(records):
    for record in records:
        try:
            record.verify()
        except InputError as error:
            yield f"unverified: {record.game_id}: {error}"
        if record.result.forfeited:  # every bot here is prompt, present and plays legally
            yield f"{record.result.reason}: {record.game_id}: {record.result.detail}"


def check_witness(bot, records):
    """Each turn in a record is the one that the bot sent, and each accepted one is there."""
    yield from bot.complaints
    own = {record.game_id: record for record in records if bot.name in record.players}
    recorded = set()
    for game_id, record in own.items():
        final, seat = record.replay(), record.players.index(bot.name)
        for version in range(2 * seat, final.version, 4):
            at, state = (game_id, version), final.at(version)
            recorded.add(at)
            if bot.shown.get(at) != {state.view(seat).to_bytes()}:
                yield f"rewritten: {bot.name} was shown another position at {at}"
            elif _after(state, bot.sent.get(at, ())) != final.at(min(version + 2, final.version)):
                yield f"rewritten: the record has a move at {at} that {bot.name} did not send"
        if (bot.heard[game_id], bot.ended.get(game_id)) != (1, record.result):
            yield f"result: {bot.name} heard of {game_id} {bot.heard[game_id]} times, or wrongly"
    for at in sorted(bot.accepted - recorded):
        yield f"lost: {bot.name}'s accepted move at {at} is in no record"
    for game_id in {game_id for game_id, _ in bot.shown} - own.keys():
        yield f"uncounted: {bot.name} played {game_id}, which no tournament lists"


def check_standings(plan, table, records):
    """The standings, worked out afresh from the records."""
    field, games = len(plan.entrants), plan.games_per_pairing
    pairings = plan.rounds * (field // 2) if plan.format == "swiss" else field * (field - 1) // 2
    distinct = {record.game_id: record for record in records}
    counts = (len(records), len(distinct), table.tournament.finished)
    if set(counts) != {pairings * games}:
        yield f"miscounted: {plan.name} lists, has and counts {counts} of {pairings * games} games"
    starts, points, margins = Counter(), Counter(), Counter()
    for record in distinct.values():
        starts[record.players] += 1
        for seat, name in enumerate(record.players):
            points[name, record.result.points(seat)] += 1
            margins[name] += record.result.margin(seat)
    if set(starts.values()) != {games // 2}:
        yield f"miscounted: in {plan.name}, the starts in each pairing are {dict(starts)}"
    for row in table.standings:
        wins, ties, losses = (points[row.name, worth] for worth in (1, 0.5, 0))
        if (row.games, row.wins, row.ties, row.losses) != (
            wins + ties + losses,
            wins,
            ties,
            losses,
        ):
            yield f"miscounted: {row.name} in {plan.name} has {row.games} games, {row.wins} wins"
        elif (
            not row.forfeits + row.opponent_forfeits
            and round(row.mean_margin * row.games) != margins[row.name]
        ):
            yield f"miscounted: {row.name} in {plan.name} has a margin of {row.mean_margin}"


def check_jobs(jobs, built_ins):
    """A job makes one version or none, and fails only because its workers keep dying."""
    origins = Counter(version.origin for agent in built_ins for version in agent.versions)
    for job in jobs:
        if (made := origins[f"job {job.job_id}"]) != (job.state == JOB_STATE_REGISTERED):
            yield f"job: {job.job_id} made {made} versions, and says {job.detail!r}"
        if job.state == JOB_STATE_FAILED and "killed" not in job.detail:
            yield f"job: {job.job_id} failed: {job.detail}"


def _after(state, actions):
    for action in actions:
        state.push(action)
    return state
