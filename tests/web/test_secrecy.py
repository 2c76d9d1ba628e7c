"""No hidden card, secret or note reaches a page that should not have it."""

import json

from hypothesis import given
from hypothesis import strategies as st

from lost_cities.web.scenes import log_of, public_scene, seat_scene
from lost_cities_engine.game.record import Record
from tests.support.rule_sets import positions
from tests.support.servers import plain_move
from tests.web.helpers import embedded, events, live_game, new_table


@given(positions(), st.integers(0, 1), st.integers(0, 2**32))
def test_redealing_hidden_cards_changes_no_scene(state, seat, seed):
    other = state.view(seat).sample(seed)
    assert seat_scene(other.view(seat)) == seat_scene(state.view(seat))
    # A spectator sees the same from either seat, so sees neither hand.
    assert public_scene(other.view(1 - seat)) == public_scene(state.view(seat))
    assert log_of(other.view(1 - seat)) == log_of(state.view(seat))


def cards_in(value):
    """Every [colour, rank] anywhere in some JSON."""
    if isinstance(value, dict):
        value = list(value.values())
    elif not isinstance(value, list):
        return set()
    elif len(value) == 2 and all(isinstance(part, int) for part in value):
        return {tuple(value)}
    return set().union(*map(cards_in, value))


def public_cards(state):
    return {move.card for move in state.history}


async def test_a_player_is_sent_only_what_its_seat_sees(server, visit):
    player = await visit(server)
    table = await new_table(player, opponent="random", starts="opponent")
    page = await player.get(table)
    position, texts, sent = embedded(page)["position"], [page.text], []
    while not position["ending"]:
        version = position["scenes"][-1]["version"]
        hint = (await player.get(f"{table}/hint")).json()
        sent += [(version, position), (version, hint)]
        move = {"version": version, "action": hint["offers"][0]["action"]}
        position = (await player.post(f"{table}/move", data=move)).json()
    found = await player.get(table.replace("/play/", "/games/") + "/record")
    record = Record.from_json(found.text)
    record.verify()
    final = record.replay()
    assert len(sent) > 80
    for version, value in sent:
        state = final.at(version)
        assert cards_in(value) <= public_cards(state) | set(state.hand(1))
    assert cards_in(sent[0][1]) >= set(final.at(2).hand(1))
    assert record.secret not in json.dumps([texts, sent]) and record.deal_hash in page.text


async def test_a_live_game_shows_public_cards_until_it_is_over(server, dial, visit):
    bot, stream, turn = await live_game(server, dial)
    address, sent = f"/games/{turn.game_id}", []
    viewers = [await visit(server, token) for token in (None, bot.token, server.operator_token)]
    async with viewers[0].stream("GET", f"{address}/feed") as feed:
        positions = events(feed)
        for _ in range(3):
            await stream.move(plain_move(turn, note="my secret plan"))
            turn = await stream.turn()
            while not sent or sent[-1]["scene"]["version"] < turn.state_version:
                sent.append(json.loads(await anext(positions)))
    pages = [await viewer.get(address) for viewer in viewers]
    sent += [embedded(page)["position"] for page in pages]
    for viewer in viewers:
        for part in ("/analysis", "/record"):
            assert (await viewer.get(address + part)).status_code == 409
        assert (await viewer.get(f"/play/{turn.game_id}/hint")).status_code == 404

    await stream.send(plain_move(turn))
    await stream.play_out()
    record = Record.from_json((await viewers[0].get(f"{address}/record")).text)
    final = record.replay()
    for position in sent:
        assert cards_in(position) <= public_cards(final.at(position["scene"]["version"]))
    assert cards_in(sent[-1])
    assert not any(record.secret in page.text or "secret plan" in page.text for page in pages)
    for viewer, may_read in zip(viewers, (False, True, False), strict=True):
        for part in ("", "/record"):
            assert ("secret plan" in (await viewer.get(address + part)).text) == may_read
