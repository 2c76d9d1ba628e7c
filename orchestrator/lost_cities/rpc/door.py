"""What every call passes through: parsing, who is calling, and errors as status codes."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any, Protocol, TypeVar

import grpc
import structlog
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from grpc import StatusCode

from lost_cities.matches.identities import Caller, Role
from lost_cities.matches.refusal import RefusalError, Why, as_refusal
from lost_cities.matches.venue import Venue
from lost_cities.rpc import metrics
from lost_cities.store.connection import is_outage

log = structlog.get_logger()

_Context = grpc.aio.ServicerContext[bytes, bytes]
_Method = TypeVar("_Method", bound=Callable[..., Any])

_STATUS = {
    Why.MALFORMED: StatusCode.INVALID_ARGUMENT,
    Why.UNAUTHENTICATED: StatusCode.UNAUTHENTICATED,
    Why.FORBIDDEN: StatusCode.PERMISSION_DENIED,
    Why.NOT_FOUND: StatusCode.NOT_FOUND,
    Why.ALREADY_EXISTS: StatusCode.ALREADY_EXISTS,
    Why.OVER_LIMIT: StatusCode.RESOURCE_EXHAUSTED,
    Why.REPLACED: StatusCode.ABORTED,
    Why.UNAVAILABLE: StatusCode.UNAVAILABLE,
}  # any other reason is FAILED_PRECONDITION
_FIRST_WRITE_SECONDS = 1


class Service(Protocol):
    """Has a method `(request, caller)` for each RPC of its descriptor, marked with `allow`.

    A method returns, or yields, messages or their bytes. A stream of requests comes as an
    async iterator.
    """

    descriptor: ServiceDescriptor


def allow(*roles: Role) -> Callable[[_Method], _Method]:
    def mark(method: _Method) -> _Method:
        method.roles = roles  # type: ignore[attr-defined]
        return method

    return mark


ANYONE = tuple(Role)


def handlers(service: Service, venue: Venue) -> grpc.GenericRpcHandler:
    doors = {
        method.name: _Door(method, getattr(service, method.name), venue).handler()
        for method in service.descriptor.methods
    }
    return grpc.method_handlers_generic_handler(service.descriptor.full_name, doors)


class _Door:
    def __init__(self, method: MethodDescriptor, call: Any, venue: Venue) -> None:
        self._method, self._call = method, call
        self._identities, self._quotas, self._time = venue.identities, venue.quotas, venue.time
        self._timer = metrics.CALL_SECONDS.labels(method.name)
        self._roles: tuple[Role, ...] = call.roles
        self._parse = message_factory.GetMessageClass(method.input_type).FromString

    def handler(self) -> "grpc.RpcMethodHandler[bytes, bytes]":
        # No deserializer: grpc would answer a failure to parse with UNKNOWN and its own text.
        if self._method.client_streaming:
            return grpc.stream_stream_rpc_method_handler(self._stream)
        if self._method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(self._stream)
        return grpc.unary_unary_rpc_method_handler(self._unary)

    async def _unary(self, request: bytes, context: _Context) -> bytes:
        try:
            started, caller = time.monotonic(), await self._admit(context)
            reply = _as_bytes(await self._call(self._parse(request), caller))
        except Exception as error:
            await self._refuse(context, error)
            return b""
        self._timer.observe(time.monotonic() - started)
        return reply

    async def _stream(self, request: bytes | AsyncIterator[bytes], context: _Context) -> None:
        parsed = None
        try:
            caller = await self._admit(context)
            with self._quotas.stream(caller):
                parsed = self._parse(request) if isinstance(request, bytes) else self._each(request)
                async with aclosing(self._call(parsed, caller)) as replies:
                    async for reply in replies:
                        if not await _sent(context.write(_as_bytes(reply))):
                            break
        except Exception as error:
            if parsed is None and not isinstance(request, bytes):
                await _first_write(request)
            await self._refuse(context, error)

    async def _each(self, requests: AsyncIterator[bytes]) -> AsyncIterator[Message]:
        async for request in requests:
            yield self._parse(request)

    async def _admit(self, context: _Context) -> Caller:
        token = None
        for name, value in context.invocation_metadata() or ():
            if name == "authorization":
                scheme, _, token = str(value).partition(" ")
                if scheme.lower() != "bearer":
                    raise RefusalError(Why.UNAUTHENTICATED, "send `authorization: Bearer TOKEN`")
        caller = await self._identities.authenticate(token)
        caller.require(self._method.name, *self._roles)
        self._quotas.spend(caller)
        return caller

    async def _refuse(self, context: _Context, error: Exception) -> None:
        if is_outage(error):
            self._time.hold()  # the caller must try again, and its clock may be running
        refusal = self._as_refusal(error)
        metrics.REFUSALS.labels(self._method.name, refusal.why.name if refusal else "FAULT").inc()
        try:
            if refusal is None:
                await context.abort(StatusCode.INTERNAL, "internal error; see the server's log")
            status = _STATUS.get(refusal.why, StatusCode.FAILED_PRECONDITION)
            trailer = (("lost-cities-refusal", f"REFUSAL_REASON_{refusal.why.name}"),)
            await context.abort(status, str(refusal), trailer)
        except grpc.aio.AbortError as aborted:
            # grpc raises it again once we return. Our frames in its traceback would form a
            # cycle, and keep every refused request in memory until the next collection.
            aborted.__traceback__ = None
        finally:
            error.__traceback__ = None

    def _as_refusal(self, error: Exception) -> RefusalError | None:
        if isinstance(error, DecodeError):
            return RefusalError(Why.MALFORMED, f"not a valid {self._method.input_type.name}")
        if (refusal := as_refusal(error)) is None:
            log.error("a call failed", method=self._method.full_name, exc_info=error)
        return refusal


async def _first_write(requests: AsyncIterator[bytes]) -> None:
    """A grpc.aio client reports INTERNAL, and not our reason, if a refusal overtakes its write."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_FIRST_WRITE_SECONDS):
            await anext(requests, None)


async def _sent(write: Awaitable[None]) -> bool:
    try:
        await write
    except (grpc.aio.BaseError, grpc.RpcError):  # the client has gone
        return False
    return True


def _as_bytes(reply: bytes | Message) -> bytes:
    return reply if isinstance(reply, bytes) else reply.SerializeToString()
