import hashlib

import pytest
from hypothesis import given
from msgspec.structs import replace

from lost_cities_engine import InputError, Rules
from lost_cities_engine.game.deal import deal_from_secret, deal_hash
from lost_cities_engine.game.record import Record
from lost_cities_engine.game.result import Reason, Result
from tests.support.rule_sets import finished_game, rule_sets, seeds

SECRET = bytes(range(32))


def refereed_record():
    state = deal_from_secret(Rules(), SECRET)
    while not state.terminal:
        state.push(state.legal_actions()[0])
    return Record.of(state, "g1", ("a", "b"), Result.completed(state), SECRET, {0: "why"})


def test_the_shuffle_and_hash_are_the_documented_ones():
    stream = hashlib.shake_256(SECRET).digest(16 * 60)
    keyed = sorted((stream[16 * i : 16 * i + 16], card) for i, card in enumerate(Rules().cards))
    assert deal_from_secret(Rules(), SECRET).order == tuple(card for _, card in keyed)
    text = f"lost-cities-deal-v1\n{SECRET.hex()}\n5,9,2,3,8,-20,8,20\ng1"
    assert deal_hash(Rules(), "g1", SECRET) == hashlib.sha256(text.encode()).hexdigest()


@given(rule_sets, seeds)
def test_every_record_replays_to_its_game(rules, seed):
    state = finished_game(rules, seed)
    record = Record.from_json(Record.of(state, "g", ("a", "b"), Result.completed(state)).to_json())
    record.verify()
    assert record.replay() == state


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r: replace(r, game_id="g2"), "published hash"),
        (lambda r: replace(r, secret=None), "published hash"),
        (lambda r: replace(r, secret="xy"), "hexadecimal"),
        (lambda r: replace(r, order=(*r.order[:-2], r.order[-1], r.order[-2])), "shuffle"),
        (lambda r: replace(r, actions=r.actions[:-1]), "stop before"),
        (lambda r: replace(r, actions=(16, *r.actions)), "at move 1"),
        (lambda r: replace(r, result=replace(r.result, scores=(999, 0))), "moves score"),
        (lambda r: replace(r, result=replace(r.result, winner=1 - r.result.winner)), "winner"),
        (lambda r: replace(r, result=replace(r.result, reason=Reason.TIMEOUT)), "forfeit"),
    ],
)
def test_tampering_is_named(change, cause):
    record = Record.from_json(refereed_record().to_json())
    record.verify()
    with pytest.raises(InputError, match=cause):
        change(record).verify()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not a game record"),
        ('{"format": 2}', "format version 2"),
        ('{"format": 1}', "game_id"),
    ],
)
def test_other_text_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Record.from_json(text)
