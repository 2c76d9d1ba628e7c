"""Prometheus metrics. No label holds anything that a caller chose."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import Counter, Gauge, Histogram, start_http_server

from lost_cities.matches.venue import Venue
from lost_cities.store.model import Game
from lost_cities_engine import InputError

CALL_SECONDS = Histogram(
    "lost_cities_call_seconds",
    "Time to answer unary calls that succeeded.",
    ["method"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5),
)
REFUSALS = Counter("lost_cities_refusals", "Calls that failed.", ["method", "reason"])
_WRITES = Counter("lost_cities_game_writes", "Moves, deals and endings that were stored.")
_FINISHED = Counter("lost_cities_games_finished", "Refereed games that ended.", ["reason"])
_BOTS = Gauge("lost_cities_connected_bots", "Bots connected to this server.")
_HEALTHY = Gauge("lost_cities_redis_up", "1 while Redis takes this server's writes.")
_ARENA_TIME = Gauge("lost_cities_arena_seconds", "The clocks' time, which stops in an outage.")


@contextmanager
def exposed(host: str, port: int, venue: Venue) -> Iterator[int]:
    """Serve /metrics from a thread until the block ends, and yield the port."""
    venue.games.watchers.append(_count)
    _BOTS.set_function(lambda: len(venue.lobby.mailboxes))
    _HEALTHY.set_function(lambda: venue.time.healthy)
    _ARENA_TIME.set_function(lambda: venue.time.now / 1000)
    try:
        server, _ = start_http_server(port, host)
    except OSError as error:
        raise InputError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
    with server:
        try:
            yield server.server_port
        finally:
            server.shutdown()


def _count(games: list[Game]) -> None:
    _WRITES.inc(len(games))
    for game in games:
        if game.result is not None and game.just_ended:
            _FINISHED.labels(game.result.reason.value).inc()
