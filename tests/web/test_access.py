"""Every address, against every kind of identity, site and host."""

import pytest

from lost_cities.sdk.local_server import LocalServer
from lost_cities.v1.training_pb2 import SubmitJobRequest
from lost_cities.v1.training_pb2_grpc import JobsStub
from lost_cities.web.app import PAGES
from tests.support.servers import assert_clean_log, unique
from tests.web.helpers import JSON, embedded, new_table, new_tournament, revoke

_FORMS = {"move": {"version": 0, "action": 1}, "play": {"opponent": "random"}}


@pytest.fixture(scope="module")
def closed(tmp_path_factory):
    settings = {"allow_anonymous": False, "web_hosts": "Arena.example, cards.example:8443"}
    with LocalServer(tmp_path_factory.mktemp("closed"), **settings) as server:
        yield server
    assert_clean_log(server)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    with LocalServer(tmp_path_factory.mktemp("open")) as server:
        yield server
    assert_clean_log(server)


async def every_request(server, operator, owner):
    """Each route's method, address and form, filled in with things that exist."""
    (record,) = await operator.finished(await operator.match("random", "heuristic"))
    job = SubmitJobRequest(name=unique("policy"), minutes=1)
    ids = {
        "tournaments": await new_tournament(operator, "random", "discard-only"),
        "games": record.game_id,
        "training": (await operator.stub(JobsStub).SubmitJob(job)).job_id,
        "play": (await new_table(owner)).rpartition("/")[2],
    }
    requests = {}
    for route in PAGES:
        method, path = route.split()
        address = path.format(id=ids.get(path.split("/")[1])) + "?name=random" * (path == "/bot")
        requests[route] = method, address, _FORMS.get(path.rpartition("/")[2])
    return requests


async def answer(visitor, method, address, form, **headers):
    async with visitor.stream(method, address, data=form, headers=headers) as response:
        if response.headers.get("content-type") == "text/event-stream":
            return response.status_code, await anext(response.aiter_text())
        return response.status_code, f"{await response.aread()} {response.headers}"


def expected(route, who):
    if who in ("nobody", "revoked"):
        return 401
    if "/training/" in route and who != "operator":
        return 401 if "guest" in who else 403
    if "/play/" in route and "owner" not in who:
        return 404
    return 303 if route in ("POST /play", "POST /play/{id}/resign") else 200


@pytest.mark.parametrize("admits_guests", [True, False])
async def test_every_page_for_every_identity(admits_guests, opened, closed, dial, visit):
    server = opened if admits_guests else closed
    operator, gone = dial(server, server.operator_token), unique("gone")
    tokens = {"revoked": server.issue(gone), "operator": server.operator_token}
    tokens |= {who: server.issue(unique(who)) for who in ("another bot", "owner")}
    if admits_guests:
        del tokens["owner"]
        tokens |= {"new guest": None, "another guest": None, "guest owner": None}
    else:
        tokens = {"nobody": None} | tokens
    visitors = {who: await visit(server, token) for who, token in tokens.items()}
    await revoke(operator, gone)
    if admits_guests:
        await new_table(visitors["another guest"])
    requests = await every_request(server, operator, [*visitors.values()][-1])
    for who, visitor in visitors.items():
        for route, request in requests.items():
            status, text = await answer(visitor, *request)
            assert status == expected(route, who), (who, route, text[-300:])
            assert not any(token and token in text for token in tokens.values())
    assert all(token is None or token not in server.log.read_text() for token in tokens.values())


async def test_other_sites_and_hosts_are_turned_away(closed, dial, visit):
    operator = await visit(closed, closed.operator_token)
    requests = await every_request(closed, dial(closed, closed.operator_token), operator)
    requests |= {path: ("POST", path, {"token": "x"}) for path in ("/sign-in", "/sign-out")}
    own = f"http://{closed.web_address}"
    foreign = [
        {"origin": "http://evil.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": f"{own}.evil.example"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site", "origin": own},
    ]
    for request in requests.values():
        for host in ("evil.example", "127.0.0.1.evil.example:80", "localhost.evil.example", ""):
            assert (await answer(operator, *request, host=host, origin=f"http://{host}"))[0] == 421
        for headers in foreign if request[0] == "POST" else ():
            assert (await answer(operator, *request, **headers))[0] == 403
    untouched = embedded(await operator.get(requests["GET /play/{id}"][1]))["position"]
    assert untouched["log"] == [] and untouched["ending"] is None
    assert (await answer(operator, *requests["POST /play/{id}/move"], origin=own))[0] == 200
    for host in ("localhost:1", "[::1]:1", "192.0.2.7", "arena.EXAMPLE", "cards.example:8443"):
        assert (await operator.get("/play", headers={"host": host})).status_code == 200


async def test_signing_in_and_out(closed, visit):
    token, visitor = closed.issue(name := unique("ann")), await visit(closed)
    asked = await visitor.get("/bot?name=random")
    assert asked.status_code == 401 and 'value="/bot?name=random"' in asked.text
    wrong = await visitor.post("/sign-in", data={"token": "lc_wrong"})
    assert wrong.status_code == 401 and "lc_wrong" not in wrong.text and not visitor.cookies
    right = await visitor.post("/sign-in", data={"token": f" {token}\n", "back": "/ladder"})
    assert right.headers["location"] == "/ladder" and name in (await visitor.get("/")).text
    cookie = right.headers["set-cookie"]
    assert token not in cookie and "HttpOnly" in cookie and "Secure" not in cookie
    (held,) = visitor.cookies.values()
    stranger = await visit(closed)
    for bearer, status in ((held, 401), (token, 200)):
        found = await stranger.get("/", headers={"authorization": f"Bearer {bearer}"})
        assert found.status_code == status
    stranger.cookies.update(visitor.cookies)
    await visitor.post("/sign-out")
    assert (await stranger.get("/")).status_code == 401


@pytest.mark.parametrize("back", ["//evil.example", "/\\evil.example", "/\t/evil", "https://evil"])
async def test_signing_in_never_leads_elsewhere(back, closed, visit):
    form, proxied = {"token": closed.operator_token, "back": back}, f"https://{closed.web_address}"
    response = await (await visit(closed)).post("/sign-in", data=form, headers={"origin": proxied})
    assert response.headers["location"] == "/"
    assert "Secure" in response.headers["set-cookie"]


async def test_health_needs_no_identity_or_host(closed, visit):
    response = await (await visit(closed)).get("/healthz", headers={"host": "server"})
    assert (response.status_code, response.text) == (200, "ok")


async def test_a_guests_finished_game_is_its_own(opened, visit):
    owner, other = await visit(opened), await visit(opened)
    table = await new_table(owner)
    replay = table.replace("/play/", "/games/")
    for part in ("", "/feed", "/analysis", "/record"):
        assert (await owner.get(replay + part)).status_code == 409
    await owner.post(f"{table}/resign")
    ending = (await owner.get(f"{table}/position", headers=JSON)).json()["ending"]
    assert ending == {"winner": 1, "cause": "at move 1, you resigned"}
    for part in ("", "/analysis", "/record"):
        assert (await owner.get(replay + part)).status_code == 200
        assert (await other.get(replay + part)).status_code == 404
