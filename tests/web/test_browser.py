"""The pages as people use them, in headless Chromium."""

import re
from pathlib import Path
from urllib.parse import urlencode

import pytest
from google.protobuf.empty_pb2 import Empty
from playwright.async_api import expect
from pytest_asyncio import fixture as async_fixture

from lost_cities.matches.dealing import derived_id
from lost_cities.v1.ladder_pb2 import StartLadderRequest
from lost_cities.v1.ladder_pb2_grpc import LadderStub
from lost_cities.v1.lost_cities_pb2 import SessionRef
from lost_cities_engine.game.record import Record
from tests.support.servers import dialling, plain_move, unique
from tests.web.helpers import live_game, new_tournament

pytestmark = pytest.mark.asyncio(loop_scope="module")

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
HOSTILE = "<img src=x onerror=alert(1)></script>'\"&{{7*7}}/../?#%WWWWWWWWWW"


@async_fixture(loop_scope="module")
async def dial():
    """The shared fixture, on the browser's event loop."""
    async with dialling() as dial:
        yield dial


async def cards(page, place):
    found = await page.locator(f"{place} .card").evaluate_all("all => all.map(c => c.dataset.card)")
    return [card and tuple(map(int, card.split(","))) for card in found]


async def at_version(page, version):
    await expect(page.locator(".layout")).to_have_attribute("data-version", str(version))


async def download(page):
    async with page.expect_download() as started:
        await page.get_by_text("Download the record").click()
    return Record.from_json(Path(await (await started.value).path()).read_text())  # noqa: ASYNC240


async def test_a_whole_game_by_mouse_and_keyboard(server, open_page):
    page = await open_page(server, "/play")
    await page.get_by_label("discard-only").check()
    await page.get_by_text("Deal the cards").click()
    headline, laid = page.locator("#headline"), []
    for turn in range(22):
        await at_version(page, 4 * turn)
        await expect(headline).to_have_text("Your turn")
        hand, slot = await cards(page, ".hand.near"), page.locator(".hand.near .slot").nth(2)
        laid.append(hand[2])
        if turn == 0:
            await slot.click()
            await page.locator(".expedition:enabled").click()
        elif turn == 1:
            await slot.drag_to(page.locator(".pile").nth(hand[2][0]))
        else:
            await page.keyboard.type("3d")
        await expect(headline).to_have_text("Now draw")
        if turn == 2:
            hand = await cards(page, ".hand.near")
            await page.goto("/play")
            await page.get_by_text("Go on with it").click()
            await page.reload()
            await expect(headline).to_have_text("Now draw")
            assert await cards(page, ".hand.near") == hand
        await (page.locator(".deck").click() if turn < 2 else page.keyboard.press("Enter"))
    await expect(headline).to_have_text("discard-only won")
    await page.get_by_text("Review the game").click()
    record = await download(page)
    record.verify()
    own = [move for move in record.replay().history if move.seat == 0][::2]
    assert [move.card for move in own] == laid
    assert [move.kind.name for move in own] == ["PLAY"] + 21 * ["DISCARD"]


async def test_touch_hints_a_lost_answer_and_resigning_on_a_phone(server, open_page):
    page = await open_page(server, "/", **PHONE, reduced_motion="no-preference")
    await page.get_by_text("Play the champion").tap()
    await page.locator("#hint:enabled").tap()
    await expect(page.locator("#advice")).to_contain_text("deep-cfr would")
    await page.locator(".pile:enabled").tap()

    async def lose_the_answer(route):
        await route.fetch()
        await route.abort()

    await expect(page.locator("#headline")).to_have_text("Now draw")
    await page.route("**/move", lose_the_answer, times=1)
    await page.locator(".deck").tap()
    await at_version(page, 4)
    await page.locator(".hand.near .slot:enabled").last.tap()
    await page.locator(".pile:enabled").tap()
    await page.locator(".deck:enabled").tap()
    await at_version(page, 8)
    page.once("dialog", lambda dialog: dialog.accept())
    await page.get_by_text("Resign").tap()
    await expect(page.locator("#advice")).to_have_text("By forfeit: at move 9, you resigned.")


async def test_stepping_through_a_replay(server, dial, open_page):
    operator = dial(server, server.operator_token)
    (record,) = await operator.finished(await operator.match("random", "heuristic"))
    final = record.replay()
    page = await open_page(server, f"/games/{record.game_id}")

    async def shows(version, near=0, both=True):
        await at_version(page, version)
        state, far = final.at(version), 1 - near
        assert await cards(page, ".hand.near") == list(state.hand(near))
        shown = [card for card in await cards(page, ".hand.far") if card]
        assert shown == list(state.hand(far) if both else state.known_cards(far))
        assert await cards(page, ".pile") == [card for pile in state.piles for card in pile]
        for side, seat in (("near", near), ("far", far)):
            assert await cards(page, f".expedition.{side}") == [*sum(state.expeditions(seat), ())]
            score = str(state.score(seat)).replace("-", "−")
            await expect(page.locator(f".plate.{side} b")).to_have_text(score)

    await shows(0)
    last = final.version
    for key, version in (
        ("ArrowRight", 1),
        ("ArrowRight", 2),
        ("End", last),
        ("ArrowLeft", last - 1),
    ):
        await page.keyboard.press(key)
        await shows(version)
    await page.keyboard.type("vv")
    await shows(last - 1, near=1, both=False)
    await expect(page).to_have_url(re.compile(rf"\?move={last - 1}&view=1$"))
    await page.reload()
    await shows(last - 1, near=1, both=False)

    costliest = page.locator(".mistakes a").first
    move = int(re.search(r"Move (\d+)", await costliest.inner_text())[1])
    await costliest.click()
    await shows(move - 1, near=final.history[move - 1].seat, both=False)
    await expect(page.locator(".pin").last).to_have_attribute("data-move", str(move))
    assert await download(page) == record


async def test_watching_a_game_to_its_end(server, dial, open_page):
    _, stream, turn = await live_game(server, dial, opponent="discard-only")
    page = await open_page(server, f"/games/{turn.game_id}")
    await stream.move(plain_move(turn))
    await at_version(page, 4)
    assert await cards(page, ".hand") == 16 * [None]
    assert len(await cards(page, ".pile")) == 2
    await stream.play_out()
    await expect(page.locator("#headline")).to_have_text("A tie")
    await page.get_by_text("See the replay").click()
    await expect(page.locator(".hand [data-card]")).to_have_count(16)


async def test_standings_change_without_a_reload(server, dial, open_page):
    name = unique("late")
    token = server.issue(name)
    cup = await new_tournament(dial(server, server.operator_token), name, "discard-only", games=4)
    page = await open_page(server, f"/tournaments/{cup}?projector=1")
    await expect(page.locator("#finished")).to_have_text("0 of 4 games")
    await expect(page.locator(".standings")).to_contain_text("offline")
    await page.evaluate("window.untouched = true")
    bot = dial(server, token)
    stream = await bot.stream(max_games=1)
    await bot.games.EndSession(SessionRef(session_id=(await stream.turn()).game_id))
    await expect(page.locator("#finished")).to_have_text("1 of 4 games")
    await expect(page.locator(".leader .name")).to_have_text("discard-only")
    await stream.play_out(4)
    await expect(page.locator(".standings .score")).to_have_text(["62.5%", "37.5%"])
    await expect(page.locator(".crosstable td:not(.self)")).to_have_text(["62%+0", "38%+0"])
    assert await page.evaluate("window.untouched")


async def test_hostile_names_stay_text_and_fit_a_phone(own_server, dial, open_page):
    server = own_server
    operator, bot = dial(server, server.operator_token), dial(server, server.issue(HOSTILE))
    stream = await bot.stream(max_games=8, version=HOSTILE)
    ladder = operator.stub(LadderStub)
    await ladder.StartLadder(StartLadderRequest(games_per_hour=3_600))
    ended = await stream.turn()
    await ladder.StopLadder(Empty())
    await stream.move(plain_move(ended, note=HOSTILE))
    await bot.games.EndSession(SessionRef(session_id=ended.game_id))
    cup = await new_tournament(operator, HOSTILE, "heuristic", name=HOSTILE)
    match = derived_id(cup, 1, 0, 1)
    while len({turn.game_id for turn in stream.turns if turn.game_id.startswith(match)}) < 2:
        await stream.read()
    await bot.games.EndSession(SessionRef(session_id=f"{match}-0"))

    page = await open_page(server, "/sign-in?back=/ladder", **PHONE)
    await page.locator("#token").fill(bot.token)
    await page.keyboard.press("Enter")
    await page.get_by_role("link", name=HOSTILE).first.click()
    await expect(page).to_have_url(f"/bot?{urlencode({'name': HOSTILE})}")
    await expect(page.locator(".chart .version")).to_have_text(HOSTILE)
    await expect(page.locator(".cause").first).to_contain_text(f"{HOSTILE} resigned")
    for address in (
        page.url,
        "/",
        "/ladder",
        "/tournaments",
        f"/tournaments/{cup}",
        f"/tournaments/{cup}/games",
        f"/games/{match}-1",
        f"/games/{ended.game_id}?move={ended.state_version + 1}",
    ):
        await page.goto(address)
        await expect(page.locator("main")).to_contain_text(HOSTILE)
        if "move" in address:
            await expect(page.locator("#advice")).to_contain_text(f"“{HOSTILE}”")
            await expect(page.locator("#analysis")).to_contain_text(HOSTILE)
        await expect(page.locator("[onerror]")).to_have_count(0)
        assert await page.evaluate("document.documentElement.scrollWidth") == 360, address
