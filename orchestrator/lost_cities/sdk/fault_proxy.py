"""A TCP proxy on loopback that holds, drops and cuts traffic on demand."""

import select
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from typing import Self

_CHUNK = 1 << 16
_HOLD_POLL_MILLISECONDS = 2
_CLIENT_PREFACE, _FRAME_HEADER, _DATA_FRAME = 24, 9, 0  # RFC 9113

_Measure = Callable[[bytes], int]


class _Mode(Enum):
    PASS = auto()
    HOLD = auto()
    DROP = auto()


class Lane:
    """One direction of every connection. The counters are in bytes, and only grow."""

    def __init__(self) -> None:
        self.arrived = self.passed = self.dropped = 0
        self._mode = _Mode.PASS
        self._counting = threading.Lock()

    def hold(self) -> None:
        """Keep what comes until `release`, as a stalled link does."""
        self._mode = _Mode.HOLD

    def drop(self) -> None:
        """Lose what comes. A stream with a gap is of no more use, so follow this with a cut."""
        self._mode = _Mode.DROP

    def release(self) -> None:
        self._mode = _Mode.PASS

    def carry(self, source: socket.socket, sink: socket.socket, measure: _Measure) -> None:
        """Copy until either end closes, and then close both."""
        readable, held, size = select.poll(), bytearray(), 0
        readable.register(source, select.POLLIN)
        with suppress(OSError):
            while True:
                arrived = 0
                if not held or readable.poll(_HOLD_POLL_MILLISECONDS):
                    if not (data := source.recv(_CHUNK)):
                        break
                    held += data
                    size += (arrived := measure(data))
                mode = self._mode
                if mode is _Mode.PASS:
                    sink.sendall(held)
                with self._counting:
                    self.arrived += arrived
                    self.passed += size * (mode is _Mode.PASS)
                    self.dropped += size * (mode is _Mode.DROP)
                if mode is not _Mode.HOLD:
                    held, size = bytearray(), 0
        _shut(source, sink)


class _Http2Payload:
    """Measures a stream by its whole DATA frames, which leaves out pings and the like."""

    def __init__(self, preface: int) -> None:
        self._start, self._unread = preface, b""

    def __call__(self, data: bytes) -> int:
        unread, start, size = self._unread + data, self._start, 0
        while start + _FRAME_HEADER <= len(unread):
            length = int.from_bytes(unread[start : start + 3])
            if start + _FRAME_HEADER + length > len(unread):
                break
            size += length * (unread[start + 3] == _DATA_FRAME)
            start += _FRAME_HEADER + length
        self._start, self._unread = max(0, start - len(unread)), unread[start:]
        return size


class FaultProxy:
    """Clients dial `address` in place of `target`, a HOST:PORT. Usable from any thread.

    With `grpc`, the lanes count only the bytes of messages, so that a fault can wait for one.
    """

    def __init__(self, target: str, *, grpc: bool = False) -> None:
        self._grpc = grpc
        self.target = target  # may be changed, as a load balancer would, for new connections
        self.requests, self.replies = Lane(), Lane()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._clients: set[socket.socket] = set()
        self._servers: set[socket.socket] = set()
        self._cutting = threading.Lock()  # or a quick reconnection would meet the old fault
        self._closed = False
        self._acceptor = threading.Thread(target=self._accept, name="proxy", daemon=True)
        self._acceptor.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def cut(self) -> int:
        """End every connection, losing whatever is held, and let new ones work. Gives how many."""
        with self._cutting:
            clients = list(self._clients)
            _shut(*clients, *self._servers)
            self.requests.release()
            self.replies.release()
        return len(clients)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            # Closing a listener does not wake `accept` on every system; a connection does.
            socket.create_connection(self._listener.getsockname()).close()
            self._acceptor.join()
            self.cut()

    def _accept(self) -> None:
        with self._listener:
            while True:
                client, _ = self._listener.accept()
                if self._closed:
                    return client.close()
                with self._cutting:
                    self._clients.add(client)
                threading.Thread(target=self._relay, args=(client,), daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        host, _, port = self.target.rpartition(":")
        with client, suppress(OSError), socket.create_connection((host, int(port))) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._servers.add(server)
            replies = (server, client, self._measure(0))
            back = threading.Thread(target=self.replies.carry, args=replies, daemon=True)
            back.start()
            self.requests.carry(client, server, self._measure(_CLIENT_PREFACE))
            back.join()
            self._servers.remove(server)
        self._clients.remove(client)

    def _measure(self, preface: int) -> _Measure:
        return _Http2Payload(preface) if self._grpc else len


def _shut(*ends: socket.socket) -> None:
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
