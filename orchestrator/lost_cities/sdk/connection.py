"""Reaching a server. An address is HOST:PORT, or https://HOST:PORT for TLS."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from lost_cities_engine import InputError

DEFAULT_ADDRESS = "127.0.0.1:50051"
CALL_SECONDS = 60

_TLS = "https://"
_OPTIONS = [
    # Notice a frozen server well before the arena stops waiting for its bots.
    ("grpc.keepalive_time_ms", 3_000),
    ("grpc.keepalive_timeout_ms", 5_000),
    ("grpc.http2.ping_timeout_ms", 5_000),
    ("grpc.http2.max_pings_without_data", 0),
    # Be back within the grace that follows an outage.
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    ("grpc.use_local_subchannel_pool", 1),
]


_PASSING_CODES = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
}
# Some proxies turn a stream's status into CANCELLED, and pass on only our trailer.
_IN_WORDS = {
    "UNAUTHENTICATED": "the token is unknown, or was revoked",
    "REPLACED": "another process has connected with this token",
    "FORBIDDEN": "this token may not do that",
}


class ServerError(InputError):
    """A call that failed, in one line. `reason` is empty unless it was our server that refused."""

    def __init__(self, address: str, error: grpc.RpcError) -> None:
        self.code, details = error.code(), error.details() or ""
        self.reason = (refusal_reason(error) or "").removeprefix("REFUSAL_REASON_")
        if self.code is grpc.StatusCode.CANCELLED and self.reason:
            details = _IN_WORDS.get(self.reason, f"the server refused the call: {self.reason}")
        elif self.code is grpc.StatusCode.DEADLINE_EXCEEDED:
            details = f"the server at {address} did not answer in time"
        elif self.code in _PASSING_CODES and not self.reason:
            details = f"cannot reach a server at {address}; is `lost-cities serve` running there?"
        if self.reason == "UNAUTHENTICATED":
            details += " (set LOST_CITIES_TOKEN)"
        super().__init__(details)


def may_pass(error: grpc.RpcError) -> bool:
    """Whether the same call may work later."""
    reason = refusal_reason(error)
    return reason == "REFUSAL_REASON_UNAVAILABLE" if reason else error.code() in _PASSING_CODES


def refusal_reason(error: grpc.RpcError) -> str | None:
    """The name of the RefusalReason, if it was our server that refused."""
    trailers: Any = error.trailing_metadata() or ()
    return next((str(value) for name, value in trailers if name == "lost-cities-refusal"), None)


def credentials(token: str | None) -> tuple[tuple[str, str], ...]:
    """The metadata that makes a call with that token."""
    token = (token or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError("that is not a token: it holds characters that none does")
    return (("authorization", f"Bearer {token}"),) if token else ()


def aio_channel(address: str) -> grpc.aio.Channel:
    if address.startswith(_TLS):
        tls = grpc.ssl_channel_credentials()
        return grpc.aio.secure_channel(address.removeprefix(_TLS), tls, _OPTIONS)
    return grpc.aio.insecure_channel(address, _OPTIONS)


@contextmanager
def connect(address: str = DEFAULT_ADDRESS, token: str | None = None) -> Iterator[grpc.Channel]:
    """A channel for the generated stubs. Calls carry the token, and failures raise ServerError."""
    signer = _Signer(credentials(token))
    if address.startswith(_TLS):
        tls = grpc.ssl_channel_credentials()
        channel = grpc.secure_channel(address.removeprefix(_TLS), tls, _OPTIONS)
    else:
        channel = grpc.insecure_channel(address, _OPTIONS)
    with channel:
        try:
            yield grpc.intercept_channel(channel, signer)
        except grpc.RpcError as error:
            raise ServerError(address, error) from None


class _Signer(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor):
    def __init__(self, metadata: tuple[tuple[str, str], ...]) -> None:
        self._metadata = metadata

    def intercept_unary_unary(self, continuation: Any, details: Any, request: Any) -> Any:
        timed = details._replace(timeout=details.timeout or CALL_SECONDS)
        return self.intercept_unary_stream(continuation, timed, request)

    def intercept_unary_stream(self, continuation: Any, details: Any, request: Any) -> Any:
        return continuation(details._replace(metadata=self._metadata), request)
