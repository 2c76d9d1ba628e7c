"""Who is calling, and the tokens that say so."""

import hashlib
import secrets
import time
from enum import Enum, auto
from typing import NamedTuple

from lost_cities.matches import limits
from lost_cities.matches.built_ins import BuiltIns
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.identities import IdentityStore
from lost_cities_engine import InputError

_TRUST_SECONDS = 1  # how long another server may go on honouring a revoked token


class Role(Enum):
    GUEST = auto()  # no token: tables and built-ins only, and nothing is kept
    BOT = auto()
    OPERATOR = auto()


_TOKENS = {Role.BOT: "a bot's token", Role.OPERATOR: "the operator's token"}


class Caller(NamedTuple):
    name: str
    role: Role
    token_hash: str = ""

    @property
    def account(self) -> str:
        """What its use is counted against. Anyone can make new guests, so they share one."""
        return "~" if self.name[0] == "~" else self.name

    def require(self, what: str, *roles: Role) -> None:
        if self.role not in roles:
            why = Why.UNAUTHENTICATED if self.role is Role.GUEST else Why.FORBIDDEN
            raise RefusalError(why, f"{what} needs {' or '.join(_TOKENS[role] for role in roles)}")


ANONYMOUS = Caller("anonymous", Role.GUEST)
OPERATOR = Caller("operator", Role.OPERATOR)


def new_token() -> str:
    return "lc_" + secrets.token_urlsafe(32)


def hash_token(token: str) -> str:
    """Tokens are long and random, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


def guest(secret: str) -> Caller:
    """An identity of its own for whoever holds the secret, such as a browser."""
    return Caller(f"~{hash_token(secret)[:32]}", Role.GUEST)


class Identities:
    def __init__(
        self, store: IdentityStore, built_ins: BuiltIns, operator_token: str, allow_anonymous: bool
    ) -> None:
        self.store, self.allow_anonymous = store, allow_anonymous
        self._built_ins, self._operator_hash = built_ins, hash_token(operator_token)
        self._trusted: dict[str, tuple[Caller, float]] = {}

    async def authenticate(self, token: str | None) -> Caller:
        if token is None:
            if not self.allow_anonymous:
                raise RefusalError(Why.UNAUTHENTICATED, "this server needs a bearer token")
            return ANONYMOUS
        return await self.holder(hash_token(token))

    async def holder(self, token_hash: str) -> Caller:
        trusted, now = self._trusted, time.monotonic()
        if (known := trusted.get(token_hash)) and now < known[1]:
            return known[0]
        if secrets.compare_digest(token_hash, self._operator_hash):
            return OPERATOR
        name = await self.store.owner(token_hash)
        if name is None:
            raise RefusalError(Why.UNAUTHENTICATED, "the token is unknown, or was revoked")
        caller = Caller(name, Role.BOT, token_hash)
        trusted[token_hash] = caller, now + _TRUST_SECONDS
        return caller

    async def revoked(self, bots: list[Caller]) -> list[str]:
        """The names of those whose tokens no longer work."""
        valid = await self.store.valid([bot.token_hash for bot in bots])
        return [bot.name for bot, works in zip(bots, valid, strict=True) if not works]

    async def check_name(self, name: str) -> None:
        """Raise unless an identity may be called that."""
        limits.check_label("a name", name)
        if not name or name.startswith("~"):
            raise InputError("a name cannot be empty, or begin with ~")
        if name.lower() in limits.RESERVED_NAMES or await self._built_ins.claims(name):
            raise InputError(f"the name {name!r} belongs to the server or a built-in agent")

    async def issue(self, name: str) -> str:
        await self.check_name(name)
        token = new_token()
        if not await self.store.add(name, hash_token(token)):
            raise RefusalError(Why.ALREADY_EXISTS, f"{name!r} has a token; rotate it for a new one")
        return token

    async def rotate(self, name: str) -> str:
        token = new_token()
        await self._replace(name, hash_token(token))
        return token

    async def revoke(self, name: str) -> None:
        await self._replace(name, "")

    async def _replace(self, name: str, token_hash: str) -> None:
        limits.check_label("a name", name)
        if name == OPERATOR.name:
            raise InputError(
                "to change the operator's token, restart with a new LOST_CITIES_OPERATOR_TOKEN "
                "or without the data folder's operator-token file"
            )
        if not await self.store.replace(name, token_hash):
            raise RefusalError(Why.NOT_FOUND, f"there is no identity named {name!r}")
        self._trusted = {}  # a new dict, so that a lookup under way cannot put the old token back
