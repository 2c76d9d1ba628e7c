"""The rules of the policy registry: names, and adding, rolling back and retiring versions."""

import asyncio
import re

from msgspec.structs import replace

from lost_cities.matches.limits import RESERVED_NAMES
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.policies import Lineage, PolicyStore, Version
from lost_cities_engine import InputError
from lost_cities_engine.agents.lookup import BUILT_INS
from lost_cities_engine.policy.file import PolicyFile, shipped

SHIPPED_NAME = "deep-cfr"
UNTRAINED = tuple(name for name in BUILT_INS if name != SHIPPED_NAME)

_SHIPPED_ORIGIN = "shipped"
_RESERVED = (*RESERVED_NAMES, *UNTRAINED)
_is_name = re.compile(r"[a-z0-9][a-z0-9._-]{0,47}").fullmatch
_is_number = re.compile(r"[0-9]{1,9}").fullmatch


class Policies:
    """A reference is NAME, for its current version, or NAME@VERSION."""

    def __init__(self, store: PolicyStore) -> None:
        self.store = store
        self._shipped_is_filed = False
        self._filing = asyncio.Lock()

    async def lineages(self) -> list[Lineage]:
        await self._file_shipped()
        return await self.store.lineages()

    async def lineage(self, name: str) -> Lineage:
        await self._file_shipped()
        return await self.store.lineage(name)

    async def find(self, reference: str) -> tuple[Lineage, Version]:
        """The version may be retired."""
        lineage, version = await self._resolve(reference)
        if version := version or lineage.get(lineage.current):
            return lineage, version
        name = lineage.name
        cause = f"{name} has no current version; `policy rollback {name}@N` would give it one"
        raise RefusalError(Why.WRONG_STATE, cause)

    async def check_name(self, name: str) -> None:
        """Raise unless a policy may be called that."""
        if not _is_name(name):
            raise InputError(
                f"{name[:80]!r} cannot be a policy's name: use up to 48 lower-case letters, "
                "digits, dots, dashes and underscores, starting with a letter or a digit"
            )
        if name in _RESERVED:
            raise InputError(f"the name {name!r} belongs to the server or to an untrained agent")
        await self.store.check_no_identity(name)

    async def add(self, name: str, data: bytes) -> Lineage:
        await self.check_name(name)
        await self._file_shipped()
        file = await asyncio.to_thread(PolicyFile.from_bytes, data)
        await self.store.keep(file.digest, data)

        def change(lineage: Lineage) -> Lineage:
            current = lineage.get(lineage.current)
            repeated = current is not None and current.digest == file.digest
            return lineage if repeated else lineage.extended(file, "operator")

        return await self.store.revise(name, change)

    async def roll_back(self, reference: str) -> Lineage:
        found, version = await self._resolve(reference)
        number = version.number if version else _playable_before(found, found.current)
        if not number:
            cause = f"{found.name} has no earlier version that is not retired; name one as NAME@N"
            raise RefusalError(Why.WRONG_STATE, cause)
        return await self.store.revise(
            found.name, lambda lineage: replace(_marked(lineage, {number}, False), current=number)
        )

    async def retire(self, reference: str) -> Lineage:
        found, version = await self._resolve(reference)
        numbers = {one.number for one in ([version] if version else found.versions)}

        def change(lineage: Lineage) -> Lineage:
            lineage = _marked(lineage, numbers, True)
            # Never forward: a later version that is not current was rolled back from.
            return replace(lineage, current=_playable_before(lineage, lineage.current + 1))

        return await self.store.revise(found.name, change)

    async def _resolve(self, reference: str) -> tuple[Lineage, Version | None]:
        name, at, number = reference.partition("@")
        if name in UNTRAINED:
            raise InputError(f"{name} is not a trained policy, so it has no versions")
        lineage = await self.lineage(name) if _is_name(name) else Lineage(name)
        if not lineage.versions:
            known = ", ".join([*UNTRAINED, *(one.name for one in await self.lineages())])
            raise RefusalError(Why.NOT_FOUND, f"no built-in is named {name[:80]!r}; try {known}")
        version = lineage.get(int(number)) if _is_number(number) else None
        if at and version is None:
            cause = f"{name} has no version {number[:20]!r}; its latest is {len(lineage.versions)}"
            raise RefusalError(Why.NOT_FOUND, cause)
        return lineage, version

    async def _file_shipped(self) -> None:
        """Register this release's weights, so that what they played outlasts the release."""
        if self._shipped_is_filed:
            return
        async with self._filing:
            if not self._shipped_is_filed:
                file = await asyncio.to_thread(shipped)
                await self.store.keep(file.digest, file.to_bytes())
                await self.store.revise(SHIPPED_NAME, lambda lineage: _with_shipped(lineage, file))
                self._shipped_is_filed = True


def _with_shipped(lineage: Lineage, file: PolicyFile) -> Lineage:
    """New weights take over from shipped ones, but not from the operator's own."""
    if any(version.digest == file.digest for version in lineage.versions):
        return lineage
    extended, current = lineage.extended(file, _SHIPPED_ORIGIN), lineage.get(lineage.current)
    if not lineage.versions or (current and current.origin == _SHIPPED_ORIGIN):
        return extended
    return replace(extended, current=lineage.current)


def _marked(lineage: Lineage, numbers: set[int], retired: bool) -> Lineage:
    versions = (replace(v, retired=retired) if v.number in numbers else v for v in lineage.versions)
    return replace(lineage, versions=tuple(versions))


def _playable_before(lineage: Lineage, number: int) -> int:
    earlier = (v.number for v in lineage.versions if v.number < number and not v.retired)
    return max(earlier, default=0)
