"""Bad requests, limits and outages."""

import os
import signal
import socket
import ssl

import httpx
import pytest

from lost_cities.sdk.local_server import LocalServer
from lost_cities_engine import InputError
from tests.server.test_operations import make_certificate
from tests.support.servers import assert_clean_log, redis_of
from tests.support.waiting import eventually
from tests.web.helpers import JSON, events, new_table


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/nowhere", 404, "no page at this address"),
        ("/static/nothing.css", 404, "no page at this address"),
        ("/static/%2e%2e/app.py", 404, "no page at this address"),
        ("/sign-out", 405, "Method Not Allowed"),
        ("/games/lc-0000000000000000", 404, "no refereed game"),
        ("/games/lc-0000000000000000/feed", 404, "no refereed game"),
        ("/games/%ff%00", 404, "no refereed game"),
        ("/play/web-000000000000", 404, "expired"),
        ("/tournaments/%3Cb%3E", 404, "no tournament &#39;&lt;b&gt;&#39;"),
        ("/tournaments?start=-1", 400, "start"),
        (f"/tournaments?start={10**30}", 400, "start"),
        ("/bot", 400, "name"),
        ("/bot?name=nobody", 404, "no bot named"),
        ("/bot?name=a%0Ab", 400, "control characters"),
        ("/bot?name=random&start=99999999", 200, "No games here"),
        ("/training/%C2%B2", 404, "no such job"),
        (f"/training/{'9' * 18}", 404, "no job"),
    ],
)
async def test_a_bad_address_gets_a_page(address, status, words, server, visit):
    response = await (await visit(server, server.operator_token)).get(address)
    assert response.status_code == status and words in response.text
    assert "<h1>" in response.text and "Sign out" in response.text
    assert "default-src 'self'" in response.headers["content-security-policy"]


async def test_a_bad_move_is_explained_and_changes_nothing(server, visit):
    player = await visit(server)
    table = await new_table(player)
    before = (await player.get(f"{table}/position")).json()
    for address, form, status, words in (
        ("/play", {"opponent": "nobody"}, 404, "nobody"),
        ("/play", {"rules": "poker"}, 400, "poker"),
        ("/play", {"starts": "never"}, 400, "starts"),
        (f"{table}/move", {"version": 0}, 400, "action"),
        (f"{table}/move", {"version": 0, "action": 2**70}, 400, "action"),
        (f"{table}/move", {"version": 0, "action": 16}, 409, ""),
        (f"{table}/move", {"version": 4, "action": 1}, 409, "not 4"),
    ):
        response = await player.post(address, data=form, headers=JSON)
        assert response.status_code == status and words in response.json()["error"]
    assert (await player.post(f"{table}/move", content=b"x" * 9000)).status_code == 413
    assert (await player.get(f"{table}/position")).json() == before


async def test_rules_without_a_critic_still_have_a_replay(server, dial, visit):
    operator, visitor = dial(server, server.operator_token), await visit(server)
    config = {"n_colors": 8, "n_ranks": 15, "min_rank": 990, "n_handshakes": 5, "hand_size": 16}
    config |= {"bonus_threshold": 8}
    (record,) = await operator.finished(await operator.match("random", "heuristic", 1, config))
    assert (await visitor.get(f"/games/{record.game_id}")).status_code == 200
    assert "no analysis" in (await visitor.get(f"/games/{record.game_id}/analysis")).text


async def test_new_cookies_do_not_get_round_the_limits(tmp_path, visit):
    with LocalServer(tmp_path, max_sessions=2, calls_per_second=5) as server:
        deals = [await (await visit(server)).post("/play") for _ in range(3)]
        assert [deal.status_code for deal in deals] == [303, 303, 429]
        guest = await visit(server)

        async def slowed_down():
            answers = [await guest.get("/play") for _ in range(10)]
            return any("calls a second" in answer.text for answer in answers)

        await eventually(slowed_down)
        assert (await (await visit(server, server.operator_token)).post("/play")).status_code == 303


async def test_empty_pages_an_outage_and_a_restart(own_server, visit):
    visitor = await visit(own_server, own_server.operator_token)
    for address, command in (
        ("/", "lost-cities tournament run"),
        ("/tournaments", "lost-cities tournament run"),
        ("/ladder", "lost-cities ladder start"),
        ("/training", "lost-cities job submit"),
        ("/bot?name=heuristic", "lost-cities match"),
    ):
        assert command in (await visitor.get(address)).text
    table = await new_table(visitor)
    moved = await visitor.post(f"{table}/move", data={"version": 0, "action": 1})

    async def health_is(status):
        async def holds():
            return (await visitor.get("/healthz")).status_code == status

        await eventually(holds)

    redis_pid = redis_of(own_server).info()["process_id"]
    os.kill(redis_pid, signal.SIGSTOP)
    try:
        await health_is(503)
    finally:
        os.kill(redis_pid, signal.SIGCONT)
    await health_is(200)

    async with visitor.stream("GET", "/feed") as feed:
        updates = events(feed)
        await anext(updates)
        assert own_server.stop() == 0
        assert [update async for update in updates] == []  # it ended cleanly
    own_server.start()
    assert (await visitor.get(f"{table}/position")).json() == moved.json()


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        with pytest.raises(InputError, match=f"cannot serve the web page on {address}"):
            LocalServer(tmp_path, web=address).start()


def test_the_page_is_served_over_tls(tmp_path):
    files = make_certificate(tmp_path / "tls")
    with LocalServer(tmp_path / "data", **files) as server:
        trust = ssl.create_default_context(cafile=files["tls_cert"])
        response = httpx.post(f"https://{server.web_address}/play", verify=trust)
    assert response.status_code == 303 and "Secure" in response.headers["set-cookie"]
    assert_clean_log(server)
