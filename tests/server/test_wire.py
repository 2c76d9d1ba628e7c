import subprocess
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from lost_cities.matches.refusal import Why
from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.v1 import play_pb2
from lost_cities.wire.encode import Encoder
from lost_cities.wire.messages import card_to_wire, result_from_wire, result_to_wire
from lost_cities_engine.game.result import Reason, Result
from tests.support.plain_wire import plain_observation
from tests.support.rule_sets import positions, seeds

ROOT = Path(__file__).parents[2]
seats = st.integers(0, 1)
texts = st.text(max_size=256)


@given(positions(), seats, st.tuples(texts, texts, texts, texts))
def test_observations_are_the_bytes_of_the_generated_classes(state, seat, labels):
    view, encoder = state.view(seat), Encoder()
    expected = plain_observation(view, labels[0])
    expected.opponent, expected.deal_hash, expected.game_id = labels[1:]
    encoder.observation(view, labels, None)
    assert encoder.take() == expected.SerializeToString()
    encoder.observation(view, labels, None, 1)
    assert encoder.take() == pb.StepResult(observation=expected).SerializeToString()


@given(positions(), seats, texts, seeds)
def test_turns_and_receipts_are_too(state, seat, text, version):
    view, encoder = state.view(seat), Encoder()
    history = [
        play_pb2.PublicMove(seat=by, kind=kind, card=card and card_to_wire(view.rules, card))
        for by, kind, card in view.history
    ]
    shared = {"game_id": text, "state_version": view.version, "time_left_ms": 70_000, "strikes": 2}
    expected = play_pb2.Update(
        turns=[
            {**shared, "observation": plain_observation(view, text), "history": history},
            {**shared, "packed_view": view.to_bytes()},
        ],
        receipts=[{"game_id": text, "state_version": version, "refusal": 8, "message": text}],
    )
    for packed in (False, True):
        encoder.turn(view, (text, "", "", ""), 70_000, 2, packed)
    encoder.receipt(text, version, 8, text)
    expected.results_cursor = 5
    cursor = play_pb2.Update(results_cursor=5).SerializeToString()
    assert encoder.take(cursor) == expected.SerializeToString()


@given(positions(), seats, seeds)
def test_redealing_the_hidden_cards_changes_no_byte(state, seat, seed):
    sent = []
    for world in (state, state.view(seat).sample(seed)):
        encoder = Encoder()
        for packed in (False, True):
            encoder.turn(world.view(seat), ("g", "other", "hash", "g"), 1000, 0, packed)
        sent.append(encoder.take())
    assert sent[0] == sent[1]


def test_every_reason_has_its_number_on_the_wire():
    on_wire = dict(play_pb2.RefusalReason.items()[1:])
    assert {f"REFUSAL_REASON_{why.name}": why for why in Why} == on_wire
    for reason in Reason:
        result = Result(0, reason, (-3, 4), "why")
        assert result_from_wire(result_to_wire(result, None)) == result


def test_the_generated_code_is_current(tmp_path):
    subprocess.run([ROOT / "scripts/generate-protos", tmp_path], check=True)
    fresh = {file.name: file.read_text() for file in (tmp_path / "lost_cities/v1").iterdir()}
    committed = (ROOT / "orchestrator/lost_cities/v1").glob("*_pb2*")
    assert {file.name: file.read_text() for file in committed} == fresh
