import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

from lost_cities_engine import InputError, Rules
from lost_cities_engine.policy.file import MAX_BYTES, Metadata, PolicyFile
from tests.support.policies import untrained

FILE = untrained(Rules())
GOOD = FILE.to_bytes()


def altered(tensors=None, **fields):
    header = json.loads(GOOD[8 : 8 + int.from_bytes(GOOD[:8], "little")])
    text = json.dumps(json.loads(header["__metadata__"]["lost-cities"]) | fields)
    merged = safetensors.numpy.load(GOOD) | (tensors or {})
    kept = {name: tensor for name, tensor in merged.items() if tensor is not None}
    return safetensors.numpy.save(kept, {"lost-cities": text})


def test_a_file_comes_back_as_it_was_saved(tmp_path):
    FILE.save(path := tmp_path / "policy")
    again = PolicyFile.load(path)
    assert (again.to_bytes(), again.digest, again.metadata) == (GOOD, FILE.digest, FILE.metadata)
    assert list(tmp_path.iterdir()) == [path]
    assert again.covers(Rules())
    assert not again.covers(Rules(n_colors=6))
    assert PolicyFile.from_bytes(altered()).digest == FILE.digest


SPOILED = {
    "corrupt or not safetensors": [b"", GOOD[:-1], GOOD + b"\0", pickle.dumps({}), b"\xff" * 99],
    "too large": [bytes(MAX_BYTES + 1)],
    "do not match its checksum": [
        GOOD[:-4] + bytes(4),
        altered(rules=[{"n_colors": 6}]),
        altered(digest=None),
    ],
    "not a Lost Cities policy": [safetensors.numpy.save({"weight": np.zeros(3)})],
    "feature version 99; this release reads 1": [altered(feature_version=99)],
    "format version 2; this release reads 1": [altered(format_version=2, rules="new")],
    "metadata is corrupt": [altered(rules=[]), altered(rules=[{"n_colors": 9}])],
    "may differ only in": [altered(rules=[{}, {"n_ranks": 8}])],
    "where its rules and width call for": [altered(rules=[{"n_ranks": 15}])],
    "critic's biases holds numbers that are not finite": [
        altered({"critic.biases": np.full((2, 2, 32), bad, np.float32)}) for bad in (np.nan, np.inf)
    ],
    "policy has the tensors": [altered({"policy.output": None})],
    "multiple of 16": [altered({"policy.blocks": np.zeros((1, 3, 5, 5), np.float32)})],
    "not a network's float32 tensor": [
        altered({"policy.biases": np.zeros((2, 2, 32))}),
        altered({"other": np.zeros(1, np.float32)}),
    ],
    "impossible shape": [altered({"policy.blocks": np.zeros((0, 3, 16, 2**35), np.float32)})],
}


@pytest.mark.parametrize("cause", SPOILED)
def test_a_bad_file_is_refused_by_its_cause(cause):
    for data in SPOILED[cause]:
        with pytest.raises(InputError, match=cause):
            PolicyFile.from_bytes(data)


def test_a_missing_or_endless_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent: No such file"):
        PolicyFile.load(tmp_path / "absent")
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(100 * MAX_BYTES)
    with pytest.raises(InputError, match="huge: the policy file is too large"):
        PolicyFile.load(tmp_path / "huge")


def test_one_policy_covers_rules_that_differ_in_colours_and_hands():
    rules = (Rules(), Rules(n_colors=2, hand_size=3))
    assert all(
        map(PolicyFile(FILE.policy.weights, FILE.critic.weights, Metadata(rules)).covers, rules)
    )


def test_serving_needs_no_torch():
    program = """
import sys
sys.modules["torch"] = None
from lost_cities_engine import GameState, Rules
from lost_cities_engine.agents.lookup import built_in
state = GameState.deal(Rules(), 0)
state.push(built_in("deep-cfr")(state.view(0)))
"""
    subprocess.run([sys.executable, "-c", program], check=True)
