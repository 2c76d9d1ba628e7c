"""Each target makes one input and says whether it was accepted.

A parser may refuse only with its own error, and what it accepts must be fit for every later use.
"""

import json
import random
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from lost_cities.sdk import bridge
from lost_cities.sdk.records import read_records
from lost_cities.v1.lost_cities_pb2 import GameObservation, GameResult
from lost_cities.v1.play_pb2 import Move, Update
from lost_cities.wire.encode import Encoder
from lost_cities_engine import GameState, InputError, View
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.arena.faults import BotError, read_decision
from lost_cities_engine.game.deal import deal_from_secret
from lost_cities_engine.game.record import Record
from lost_cities_engine.game.result import Reason, Result
from lost_cities_engine.policy import features as sizes
from lost_cities_engine.policy.file import Metadata, PolicyFile
from lost_cities_engine.policy.network import WIDTH_STEP, features, weight_shapes
from tests.fuzz.mutations import (
    NUMBERS,
    any_rules,
    any_state,
    any_text,
    play_on,
    spoil_bytes,
    spoil_json,
)

_AGENTS = [built_in(name, 0) for name in ("random", "discard-only", "heuristic")]


def states(rng):
    data = spoil_bytes(rng, any_state(rng).to_bytes())
    try:
        state = GameState.from_bytes(data)
    except InputError:
        return False
    assert state.to_bytes() == data
    _use_state(rng, state)
    _use_view(rng, state.view(rng.randrange(2)))
    return True


def views(rng):
    data = spoil_bytes(rng, any_state(rng).view(rng.randrange(2)).to_bytes())
    try:
        view = View.from_bytes(data)
    except InputError:
        return False
    for _ in range(rng.choice([0, 0, 300])):  # keep any move that passes: a history nobody played
        with suppress(InputError):
            view = View.from_bytes(view.to_bytes() + rng.choice([b"\0", rng.randbytes(1)]))
    _use_view(rng, view)
    state = view.sample(rng.getrandbits(64))
    assert GameState.from_bytes(state.to_bytes()).view(view.seat) == view
    _use_state(rng, state)
    return True


def records(rng):
    secret = rng.randbytes(32)
    state = play_on(rng, deal_from_secret(any_rules(rng), secret), rng.choice([5, -1]))
    result = (
        Result.completed(state) if state.terminal else Result.forfeit(state, 0, Reason.TIMEOUT, "")
    )
    record = Record.of(state, "game", ("a", "b"), result, rng.choice([secret, None]), {0: "note"})
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(spoil_json(rng, record.to_json()))
        try:
            for record in read_records(file.name):
                record.verify()
        except InputError:
            return False
    assert Record.from_json(record.to_json()) == record
    _use_state(rng, record.replay())
    return True


def policies(rng):
    rules = any_rules(rng)
    ranks = rules.n_ranks
    policy = _weights(rng, sizes.policy_inputs(ranks), sizes.policy_outputs(ranks))
    critic = _weights(rng, sizes.critic_inputs(ranks), sizes.critic_outputs(ranks))
    data = PolicyFile(policy, critic, Metadata((rules,))).to_bytes()
    try:
        file = PolicyFile.from_bytes(_spoil_safetensors(rng, data))
    except InputError:
        return False
    games = [any_state(rng, file.metadata.rules[0]) for _ in range(rng.randint(1, 9))]
    assert len(file.critic.values(games)) == len(games)
    live = [game for game in games if not game.terminal]
    seen = [game.view(game.current_player) for game in live]
    for game, action in zip(live, NeuralAgent(file, "fuzzed").decide(seen), strict=True):
        game.push(action)
    return True


def bridge_replies(rng):
    state = GameState.deal(any_rules(rng), rng.getrandbits(64))
    reply = {"action": rng.choice(state.legal_actions()), "note": any_text(rng)[:40]}
    try:
        action, note = read_decision(
            state.view(0), bridge._parse(spoil_json(rng, json.dumps(reply)))
        )
    except BotError as error:
        Move(note=str(error))
        return False
    state.push(Move(action_id=action, note=note).action_id)
    return True


def encodings(rng):
    """The generated classes must read back what was put in."""
    encoder, state = Encoder(), any_state(rng)
    view, labels = state.view(rng.randrange(2)), tuple(any_text(rng) for _ in range(4))
    version, left, packed = rng.getrandbits(64), abs(rng.choice(NUMBERS)), rng.randrange(2)
    encoder.receipt(labels[0], version, rng.randrange(14), labels[1])
    encoder.turn(view, labels, left, rng.randrange(3), packed)
    update = Update.FromString(encoder.take())
    (receipt,), (turn,) = update.receipts, update.turns
    assert (receipt.game_id, receipt.message, receipt.state_version) == (*labels[:2], version)
    assert (turn.game_id, turn.deal_hash, turn.time_left_ms) == (labels[0], labels[2], left)
    assert turn.packed_view == view.to_bytes() if packed else len(turn.history) == view.version
    encoder, result = Encoder(), GameResult(detail=any_text(rng))
    encoder.observation(view, labels, result.SerializeToString())
    observation = GameObservation.FromString(encoder.take())
    assert (observation.session_id, observation.result) == (labels[0], result)
    return True


TARGETS = {f.__name__: f for f in (states, views, records, policies, bridge_replies, encodings)}


def run_case(target, seed, number):
    return TARGETS[target](random.Random(f"{target} {seed} {number}"))


def _use_state(rng, state):
    assert GameState.from_bytes(state.to_bytes()) == state
    assert len(state.past_actions()) == state.version
    assert len(state.deck) == state.deck_size
    if not state.terminal:
        features(state)
    assert play_on(rng, state.copy(), 200).at(state.version) == state


def _use_view(rng, view):
    assert View.from_bytes(view.to_bytes()) == view
    bridge.encode_position(view, 1)  # reads nearly every property
    encoder = Encoder()
    encoder.turn(view, ("", "", "", ""), 0, 0, False)
    assert len(Update.FromString(encoder.take()).turns[0].observation.hand) == len(view.hand)
    if view.my_turn:
        features(view)
        assert rng.choice(_AGENTS).decide([view])[0] in view.legal_actions()


def _weights(rng, inputs, outputs):
    shapes = weight_shapes(inputs, outputs, WIDTH_STEP * rng.randint(1, 3), rng.randrange(3))
    numbers, scale = np.random.default_rng(rng.getrandbits(64)), rng.choice([0, 0.1, 0.1, 1e30])
    return {
        name: scale * numbers.random(shape, np.float32) - scale / 2
        for name, shape in shapes.items()
    }


def _spoil_safetensors(rng, data):
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:end])
    tensors = sorted(header.keys() - {"__metadata__"})
    match rng.randrange(6):  # some stay whole, for the forward pass at odd sizes
        case 0:
            return spoil_bytes(rng, data)
        case 1:
            ((key, text),) = header["__metadata__"].items()
            header["__metadata__"][key] = spoil_json(rng, text).decode(errors="replace")
        case 2:  # these keep the bytes, and so the checksum
            shape = header[rng.choice(tensors)]["shape"]
            rng.shuffle(shape)
            shape += [1] * rng.choice([0, 0, 1, 100])
            if 0 in shape:
                shape[rng.randrange(len(shape))] *= rng.choice([2, 2**20, 2**31, 2**58])
        case 3:
            first, second = rng.choices(tensors, k=2)
            header[first], header[second] = header[second], header[first]
    text = json.dumps(header)
    text = spoil_json(rng, text) if rng.random() < 0.3 else text.encode()
    return len(text).to_bytes(8, "little") + text + data[end:]


if __name__ == "__main__":
    target, seed, first, stop, trail = sys.argv[1:]
    accepted = 0
    with Path(trail).open("wb", buffering=0) as crumbs:
        for number in range(int(first), int(stop)):
            crumbs.seek(0)
            crumbs.write(b"%d" % number)  # a sanitizer ends the process with no Python traceback
            accepted += run_case(target, seed, number)
    print(accepted, sys.modules[GameState.__module__].__file__)
