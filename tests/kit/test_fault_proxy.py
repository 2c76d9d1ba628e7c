import socket

import pytest

from lost_cities.sdk.fault_proxy import FaultProxy
from tests.support.waiting import PATIENCE, wait_until


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


@pytest.fixture
def proxy(listener):
    with FaultProxy(f"127.0.0.1:{listener.getsockname()[1]}") as running:
        yield running


def dial(proxy):
    return socket.create_connection(("127.0.0.1", int(proxy.address.split(":")[1])), PATIENCE)


def test_held_bytes_arrive_on_release_and_dropped_ones_never(proxy, listener):
    with dial(proxy) as client, listener.accept()[0] as server:
        proxy.requests.hold()
        proxy.replies.drop()
        client.sendall(b"move")
        server.sendall(b"lost")
        wait_until(lambda: proxy.requests.arrived == proxy.replies.dropped == 4)
        assert proxy.requests.passed == 0
        proxy.requests.release()
        proxy.replies.release()
        server.sendall(b"kept")
        assert (server.recv(9), client.recv(9)) == (b"move", b"kept")


def test_a_cut_loses_what_is_held_and_lets_new_connections_work(proxy, listener):
    with dial(proxy) as client, listener.accept()[0] as server:
        proxy.requests.hold()
        client.sendall(b"move")
        wait_until(lambda: proxy.requests.arrived)
        assert proxy.cut() == 1
        assert server.recv(9) == client.recv(9) == b""
    with dial(proxy) as client, listener.accept()[0] as server:
        client.sendall(b"again")
        assert server.recv(9) == b"again"


def test_a_target_that_is_down_closes_the_client(proxy, listener):
    listener.close()
    with dial(proxy) as client:
        assert client.recv(9) == b""
