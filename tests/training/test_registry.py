import asyncio
import json

import grpc
import pytest
from google.protobuf.empty_pb2 import Empty

from lost_cities.matches import policies as registry
from lost_cities.matches.built_ins import BuiltIns
from lost_cities.matches.identities import Identities
from lost_cities.matches.refusal import RefusalError
from lost_cities.sdk.connection import credentials
from lost_cities.store.identities import IdentityStore
from lost_cities.v1 import lost_cities_pb2 as games_pb
from lost_cities.v1 import training_pb2 as pb
from lost_cities.v1.matches_pb2 import RecordRef
from lost_cities.v1.training_pb2_grpc import PoliciesStub
from lost_cities.wire.messages import rules_to_wire
from lost_cities.wire.pieces import pieces
from lost_cities_engine import InputError, Rules
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.game.record import Record
from lost_cities_engine.policy.file import MAX_BYTES, PolicyFile
from tests.support.policies import strong, weak
from tests.support.servers import cli, refused, replica_of, unique


async def upload(client, name, data):
    requests = [
        pb.AddPolicyRequest(name=name),
        *(pb.AddPolicyRequest(data=p) for p in pieces(data)),
    ]
    # Not grpc.aio, whose client says INTERNAL when a refusal overtakes one of its writes.
    with grpc.insecure_channel(client.address) as channel:
        add, metadata = PoliciesStub(channel).AddPolicy, credentials(client.token)
        return await asyncio.to_thread(add, iter(requests), metadata=metadata)


async def start_game(client, opponent, **fields):
    request = games_pb.NewGameRequest(session_id=unique("s"), opponent=opponent, **fields)
    return await client.games.NewGame(request)


async def play_out(client, seen):
    while not seen.terminal:
        request = games_pb.ApplyActionRequest(
            session_id=seen.session_id,
            action_id=seen.legal_actions.actions[0].id,
            expected_state_version=seen.state_version,
        )
        seen = (await client.games.ApplyAction(request)).observation
    reply = await client.matches.GetRecord(RecordRef(game_id=seen.session_id))
    return Record.from_json(reply.json)


def was_played_by(file, record, seat):
    final = record.replay()
    views = [final.at(at).view(seat) for at in range(final.version) if at // 2 % 2 == seat]
    return NeuralAgent(file).decide(views) == [record.actions[view.version] for view in views]


async def test_a_version_is_playable_at_once_on_a_replica_and_games_keep_theirs(
    server, dial, tmp_path
):
    name, operator = unique("policy"), dial(server, server.operator_token)
    with replica_of(server, tmp_path) as replica:
        guest = dial(replica)
        with refused("NOT_FOUND", match="no built-in is named"):
            await start_game(guest, name)
        await upload(operator, name, strong().to_bytes())
        old = await start_game(guest, name)
        await upload(operator, name, weak().to_bytes())
        await operator.stub(PoliciesStub).RetirePolicy(pb.PolicyRef(name=f"{name}@1"))
        new = await start_game(guest, name)
        with refused("FAILED_PRECONDITION", match=f"{name}@1 is retired"):
            await start_game(guest, f"{name}@1")
    assert (old.opponent, new.opponent) == (f"{name}@1", f"{name}@2")
    # The first server has loaded neither.
    old, new = [await play_out(dial(server), seen) for seen in (old, new)]
    assert was_played_by(strong(), old, 1) and not was_played_by(weak(), old, 1)
    assert was_played_by(weak(), new, 1)


async def test_anyone_may_list_and_only_the_operator_may_change(server, dial):
    listing = await dial(server).stub(PoliciesStub).ListBuiltIns(Empty())
    by_name = {one.name: one for one in listing.built_ins}
    assert list(by_name)[:3] == ["random", "discard-only", "heuristic"]
    assert by_name["deep-cfr"].versions[0].origin == "shipped"
    bot = dial(server, server.issue(unique("bot")))
    stub, ref = bot.stub(PoliciesStub), pb.PolicyRef(name="deep-cfr")
    for call in (stub.RetirePolicy, stub.RollBackPolicy, lambda r: stub.DownloadPolicy(r).read()):
        with refused("PERMISSION_DENIED"):
            await call(ref)
    with refused("PERMISSION_DENIED"):
        await upload(bot, "mine", b"")


async def test_rules_that_a_policy_does_not_cover_are_refused(server, dial):
    name, operator = unique("five"), dial(server, server.operator_token)
    await upload(operator, name, strong().to_bytes())
    six = rules_to_wire(Rules(n_colors=6))
    with refused("INVALID_ARGUMENT", match=f"{name}@1 was not trained for the rules six-colors"):
        await start_game(operator, name, config=six)
    with refused("INVALID_ARGUMENT", match="was not trained"):
        await operator.match(name, "random", config=six)


async def test_a_bad_file_is_refused_by_its_cause_and_changes_nothing(server, dial):
    name, operator, good = unique("bad"), dial(server, server.operator_token), strong().to_bytes()
    for data, cause in [
        (b"", "corrupt"),
        (good[:-9], "corrupt"),
        (good[:-1] + bytes([good[-1] ^ 0x80]), "checksum"),
        (good.replace(b'format_version\\":1', b'format_version\\":7'), "format version 7"),
    ]:
        with refused("INVALID_ARGUMENT", match=cause):
            await upload(operator, name, data)
    with refused("RESOURCE_EXHAUSTED", match="too large"):
        await upload(operator, name, bytes(MAX_BYTES + 1))
    assert server.issue(name)  # the name is still free


def test_the_largest_file_goes_up_and_comes_back(server, tmp_path):
    name, file, copy = unique("large"), tmp_path / "large", tmp_path / "copy"
    strong("x" * (MAX_BYTES - len(strong().to_bytes()) - 8)).save(file)
    assert MAX_BYTES - 16 <= file.stat().st_size <= MAX_BYTES
    cli("policy", "add", name, file, server=server)
    cli("policy", "download", name, copy, server=server)
    assert copy.read_bytes() == file.read_bytes()
    again = cli("policy", "download", "deep-cfr", copy, server=server, check=False)
    assert "exists" in again.stderr and copy.read_bytes() == file.read_bytes()


def test_the_commands_add_list_roll_back_and_retire(server, tmp_path):
    name = unique("cli")

    def current(*words):
        return json.loads(cli("policy", *words, "--json", server=server).stdout)["current"]

    for number in (1, 2):
        strong(str(number)).save(tmp_path / "file")
        assert current("add", name, tmp_path / "file") == number
    assert current("rollback", name) == 1
    assert current("retire", f"{name}@2") == 1
    rows = [row.split() for row in cli("policy", "list", server=server).stdout.splitlines()]
    assert [row[:4] for row in rows if row[0].startswith(f"{name}@")] == [
        [f"{name}@1", "current", "classic", "operator"],
        [f"{name}@2", "retired", "classic", "operator"],
    ]


async def test_rolling_back_and_retiring_move_the_current_version(built_ins):
    policies = built_ins.policies
    for tag in "abcc":  # the last is a retry
        lineage = await policies.add("p", strong(tag).to_bytes())
    assert (lineage.current, len(lineage.versions)) == (3, 3)
    assert (await policies.retire("p@2")).current == 3
    assert (await policies.roll_back("p")).current == 1
    with pytest.raises(RefusalError, match="no earlier version"):
        await policies.roll_back("p")
    assert (await policies.retire("p@1")).current == 0  # not 3, which was rolled back from
    assert "p" not in await built_ins.names()
    with pytest.raises(RefusalError, match="no current version"):
        await built_ins.seat("p", Rules())
    assert (await built_ins.seat("p@3", Rules())).label == "p@3"
    await policies.roll_back("p@2")
    assert (await built_ins.seat("p", Rules())).label == "p@2"
    assert all(version.retired for version in (await policies.retire("p")).versions)
    for reference in ("p@0", "p@4", "p@", "p@two", "p@-1", "p@٢"):
        with pytest.raises(RefusalError, match="has no version"):
            await policies.find(reference)


async def test_versions_added_at_once_all_get_their_own_numbers(redis):
    files = [strong(str(number)) for number in range(8)]
    await asyncio.gather(*(BuiltIns(redis).policies.add("p", file.to_bytes()) for file in files))
    versions = (await BuiltIns(redis).policies.lineage("p")).versions
    assert [version.number for version in versions] == list(range(1, 9))
    assert {version.digest for version in versions} == {file.digest for file in files}


async def test_a_release_with_new_weights_leaves_old_games_theirs(redis, monkeypatch):
    async def release(file):
        monkeypatch.setattr(registry, "shipped", lambda: file)
        built_ins = BuiltIns(redis)
        return built_ins, await built_ins.seat("deep-cfr", Rules())

    _, first = await release(weak())
    upgraded, second = await release(strong())
    assert (first.label, second.label) == ("deep-cfr@1", "deep-cfr@2")
    assert (await upgraded.agent(first)).file.digest == weak().digest
    assert (await release(weak()))[1] == second  # a replica that is not yet upgraded
    await upgraded.policies.add("deep-cfr", strong("the operator's").to_bytes())
    latest, third = await release(strong("newer"))
    assert third.label == "deep-cfr@3"
    assert (await latest.seat("deep-cfr@4", Rules())).version == "4"


async def test_policies_and_identities_never_share_a_name(redis, built_ins):
    identities, data = Identities(IdentityStore(redis), built_ins, "t", False), strong().to_bytes()
    await built_ins.policies.add("taken", data)
    await built_ins.policies.retire("taken")
    for name in ("taken", "Taken", "taken@1"):
        with pytest.raises(InputError, match="built-in"):
            await identities.issue(name)
    for identity, name in (("alice", "alice"), ("BOB", "bob"), ("eve@2", "eve")):
        await identities.issue(identity)
        with pytest.raises(InputError, match="has that name"):
            await built_ins.policies.add(name, data)
    # Nor when each has passed its own check before the other is stored.
    assert not await identities.store.add("taken", "hash")
    file = PolicyFile.from_bytes(data)
    with pytest.raises(InputError, match="has that name"):
        await built_ins.policies.store.revise("alice", lambda old: old.extended(file, "operator"))


@pytest.mark.parametrize("name", ["", "a@1", "Big", "a b", "a\n", "-a", "a" * 49, "random"])
async def test_a_bad_name_is_refused(built_ins, name):
    with pytest.raises(InputError, match="name"):
        await built_ins.policies.add(name, strong().to_bytes())
