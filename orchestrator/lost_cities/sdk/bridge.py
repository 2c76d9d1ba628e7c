"""Bots in any language: a position is a line of JSON on stdin, and its answer one on stdout."""

import itertools
import os
import threading
import time
import weakref
from collections.abc import Sequence
from functools import cache, partial

import msgspec

from lost_cities.sdk.child import Child
from lost_cities_engine import Kind, Move, Phase, View
from lost_cities_engine.agents.bot import Bot, Noted, Player
from lost_cities_engine.arena.faults import BotError, read_decision
from lost_cities_engine.game.result import Reason

BRIDGE_FORMAT = 1
MAX_CHILDREN = 32
# Seconds that every child must have been busy before a waiting game gets a new one.
PATIENCE = 0.05
PATIENCE_WHILE_STARTING = 1.0

_KINDS = {kind: kind.name.lower() for kind in Kind}
_PHASES = {phase: phase.name.lower() for phase in Phase}


class _Answer(msgspec.Struct):
    action: int
    note: str | None = None


_decode_answer = msgspec.json.Decoder(_Answer).decode


@cache
def _move_as_json(move: Move) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode((move.seat, _KINDS[move.kind], move.card)))


def encode_position(view: View, game: int) -> bytes:
    """Each line holds the whole position, so that any copy of the bot can answer it."""
    position = {
        "format": BRIDGE_FORMAT,
        "game": game,
        "seat": view.seat,
        "phase": _PHASES[view.phase],
        "rules": view.rules,
        "hand": view.hand,
        "my_expeditions": view.my_expeditions,
        "opponent_expeditions": view.opponent_expeditions,
        "piles": view.piles,
        "opponent_known": view.opponent_known,
        "unseen": view.unseen,
        "deck_size": view.deck_size,
        "my_score": view.my_score,
        "opponent_score": view.opponent_score,
        "history": list(map(_move_as_json, view.history)),
        "actions": [
            {"id": number, "kind": _KINDS[kind], "card": card}
            for number, kind, card in view.actions()
        ],
    }
    return msgspec.json.encode(position) + b"\n"


class Bridge(Player):
    """A command as a player. Its bots may be called from many threads.

    A child takes one position at a time. More copies start only while slow decisions keep other
    games waiting, and a child that fails in any way is killed, so no game inherits its fault.
    """

    def __init__(self, command: Sequence[str], seed: int | None = None) -> None:
        self.name = " ".join(command)
        self._command = list(command)
        self._environment = None
        if seed is not None:
            self._environment = {**os.environ, "LOST_CITIES_BOT_SEED": str(seed)}
        self._games = itertools.count(1)
        self._changed = threading.Condition()
        self._children: set[Child] = set()
        self._idle: list[Child] = []
        self._busy_until: dict[Child, float] = {}  # when we stop waiting for each to come back
        self._kill_all = weakref.finalize(self, _kill_all, self._children)

    def new_bot(self) -> Bot:
        return partial(self._decide, next(self._games))

    def close(self) -> None:
        with self._changed:
            self._kill_all()
            self._changed.notify_all()

    def _decide(self, game: int, view: View) -> Noted:
        question = encode_position(view, game)
        child, healthy = self._borrow(), False
        try:
            decision = read_decision(view, _parse(child.ask(question)))
            healthy = True
            return decision
        except BotError as error:
            raise BotError(f"{error}{child.last_words()}", error.reason) from None
        finally:
            self._give_back(child, healthy)

    def _borrow(self) -> Child:
        with self._changed:
            while True:
                if not self._kill_all.alive:
                    raise BotError("has been closed")
                now = time.monotonic()
                if self._idle:
                    child = self._idle.pop()
                    self._busy_until[child] = now + PATIENCE
                    return child
                wait = max(self._busy_until.values(), default=now) - now
                if wait <= 0 and len(self._children) < MAX_CHILDREN:
                    child = Child(self._command, self._environment)
                    self._children.add(child)
                    self._busy_until[child] = now + PATIENCE_WHILE_STARTING
                    return child
                self._changed.wait(min(wait, PATIENCE) if wait > 0 else PATIENCE)

    def _give_back(self, child: Child, healthy: bool) -> None:
        with self._changed:
            del self._busy_until[child]
            if healthy:
                self._idle.append(child)
            else:
                self._children.discard(child)
                child.kill()
            self._changed.notify()


def _parse(line: bytes) -> Noted:
    try:
        answer = _decode_answer(line)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        shown = line[:120].decode(errors="replace").strip()
        raise BotError(
            f'printed {shown!r} in place of {{"action": ID}} (stderr is the place for logs)',
            Reason.ILLEGAL_MOVES,
        ) from None
    return Noted(answer.action, answer.note or "")


def _kill_all(children: set[Child]) -> None:
    while children:
        children.pop().kill()
