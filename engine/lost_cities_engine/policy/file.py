"""The policy file: a policy, its critic and their history, as one safetensors file."""

import hashlib
import os
import secrets
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from lost_cities_engine.game.errors import InputError
from lost_cities_engine.game.rules import Rules
from lost_cities_engine.policy.features import FEATURE_VERSION
from lost_cities_engine.policy.network import Critic, Policy

FORMAT_VERSION = 1
MAX_BYTES = 16 << 20
SHIPPED = Path(__file__).with_name("deep-cfr.safetensors")
_KEY = "lost-cities"

Weights = Mapping[str, NDArray[np.float32]]


class Stage(msgspec.Struct, frozen=True):
    """One training run, and the work that it had done when it made these weights."""

    config: dict[str, Any]
    workers: int
    iterations: int
    games: int


class Metadata(msgspec.Struct, frozen=True):
    """The rule sets that a policy covers, and the runs that trained it, first to last."""

    rules: Annotated[tuple[Rules, ...], msgspec.Meta(min_length=1)]
    training: tuple[Stage, ...] = ()
    feature_version: int = FEATURE_VERSION
    format_version: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        if len({msgspec.structs.replace(r, n_colors=8, hand_size=1) for r in self.rules}) != 1:
            raise InputError("one policy's rule sets may differ only in n_colors and hand_size")


class _Versions(msgspec.Struct):
    format_version: int
    feature_version: int


class PolicyFile:
    """Data only, and immutable. Anything wrong with a file is an InputError naming the cause."""

    def __init__(self, policy: Weights, critic: Weights, metadata: Metadata) -> None:
        self.metadata = metadata
        self.policy = Policy(policy, metadata.rules)
        self.critic = Critic(critic, metadata.rules)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if len(data) > MAX_BYTES:
            raise InputError(f"the policy file is too large: the limit is {MAX_BYTES >> 20} MiB")
        try:
            tensors = dict(safetensors.deserialize(data))  # type: ignore[no-untyped-call]
        except SafetensorError as error:
            raise InputError(f"the policy file is corrupt or not safetensors: {error}") from None
        metadata, checksum = _read_header(data)
        networks: dict[str, dict[str, NDArray[np.float32]]] = {"policy": {}, "critic": {}}
        for key, tensor in tensors.items():
            owner, _, name = key.partition(".")
            if owner not in networks or tensor["dtype"] != "F32":
                raise InputError(f"the policy file's {key!r:.60} is not a network's float32 tensor")
            # Empty tensors could claim any size at all; the others are bounded by the file.
            if len(tensor["shape"]) > 4 or not tensor["data"]:
                raise InputError(f"the policy file's {key!r:.60} has an impossible shape")
            networks[owner][name] = np.frombuffer(tensor["data"], "<f4").reshape(tensor["shape"])
        file = cls(networks["policy"], networks["critic"], metadata)
        if checksum != file.digest:
            raise InputError("the policy file is corrupt: its contents do not match its checksum")
        return file

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            with Path(path).open("rb") as source:
                return cls.from_bytes(source.read(MAX_BYTES + 1))
        except OSError as error:
            raise InputError(f"cannot read the policy file {path}: {error.strerror}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def to_bytes(self) -> bytes:
        # One key, because safetensors writes several in no fixed order.
        header = msgspec.to_builtins(self.metadata) | {"digest": self.digest}
        text = msgspec.json.encode(header, order="sorted").decode()
        return safetensors.numpy.save(self._tensors(), {_KEY: text})

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path), self.to_bytes())

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the metadata and the weights, in hex."""
        digest = hashlib.sha256(msgspec.json.encode(self.metadata, order="sorted"))
        for _, tensor in sorted(self._tensors().items()):
            digest.update(tensor.tobytes())
        return digest.hexdigest()

    def covers(self, rules: Rules) -> bool:
        return rules in self.policy.rule_sets

    def _tensors(self) -> dict[str, NDArray[np.float32]]:
        return {
            f"{owner}.{name}": np.ascontiguousarray(tensor, np.float32)
            for owner, network in (("policy", self.policy), ("critic", self.critic))
            for name, tensor in network.weights.items()
        }


@cache
def shipped() -> PolicyFile:
    """The built-in `deep-cfr`."""
    return PolicyFile.load(SHIPPED)


def write_atomically(path: Path, data: bytes) -> None:
    """A reader, or a crash, finds either the old file or the whole new one."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("wb") as out:
            out.write(data)
            out.flush()
            os.fsync(out.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _read_header(data: bytes) -> tuple[Metadata, str | None]:
    # safetensors has checked the header, but only hands out its metadata for a path.
    header = msgspec.json.decode(data[8 : 8 + int.from_bytes(data[:8], "little")])
    text = (header.get("__metadata__") or {}).get(_KEY)
    if text is None:
        raise InputError("this safetensors file is not a Lost Cities policy")
    try:
        versions = msgspec.json.decode(text, type=_Versions)
        for kind, found, known in (
            ("format", versions.format_version, FORMAT_VERSION),
            ("feature", versions.feature_version, FEATURE_VERSION),
        ):
            if found != known:
                raise InputError(
                    f"the policy file has {kind} version {found}; this release reads {known}"
                )
        return msgspec.json.decode(text, type=Metadata), msgspec.json.decode(text).get("digest")
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"the policy file's metadata is corrupt: {error}") from None
