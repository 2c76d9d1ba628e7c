import json
import subprocess

import httpx
import pytest

from lost_cities.sdk.local_server import LocalServer
from lost_cities.store.own_redis import own_redis_url
from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.v1.matches_pb2 import RecordRef
from lost_cities_engine import InputError
from tests.support.servers import cli, plain_move, redis_of
from tests.support.waiting import eventually


def make_certificate(folder):
    folder.mkdir()
    files = {"tls_cert": folder / "cert.pem", "tls_key": folder / "key.pem"}
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=arena -days 1".split()  # noqa: SIM905
    command += ["-addext", "subjectAltName=IP:127.0.0.1"]
    command += ["-out", files["tls_cert"], "-keyout", files["tls_key"]]
    subprocess.run(command, check=True, capture_output=True)
    return files


def test_tls_comes_from_settings(tmp_path, monkeypatch):
    files, other = make_certificate(tmp_path / "a"), make_certificate(tmp_path / "b")
    with LocalServer(tmp_path / "data", **files) as server:
        assert cli("health", server=server, check=False).returncode == 1  # not trusted yet
        monkeypatch.setenv("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", str(files["tls_cert"]))
        assert cli("health", server=server).stdout == "serving\n"
        plain = server.address.removeprefix("https://")
        assert cli("health", "--server", plain, check=False).returncode == 1
    with pytest.raises(InputError, match="its own key"):
        LocalServer(tmp_path / "data", **files | {"tls_key": other["tls_key"]}).start()
    with pytest.raises(InputError, match="needs both"):
        LocalServer(tmp_path / "data", tls_cert=files["tls_cert"]).start()


async def test_metrics_count_games_and_logs_are_json_without_secrets(tmp_path, pair_on):
    with LocalServer(tmp_path, metrics="127.0.0.1:0", log_level="debug") as server:
        pair = pair_on(server)
        match, ann, _ = await pair.start()
        await ann.move(plain_move(await ann.turn(), give_up=pb.END_REASON_RESIGNED))
        (record,) = await pair.operator.finished(match)
        await pair.operator.games.GetObservation(pb.SessionRef(session_id="none")).code()
        log = server.log.read_text()
        events = {event["event"]: event for event in map(json.loads, log.splitlines())}
        async with httpx.AsyncClient(trust_env=False) as http:
            page = (await http.get(f"http://{events['serving metrics']['address']}/metrics")).text
    assert 'lost_cities_games_finished_total{reason="resigned"} 1.0' in page
    assert 'lost_cities_refusals_total{method="GetObservation",reason="NOT_FOUND"} 1.0' in page
    assert "lost_cities_connected_bots 2.0" in page
    assert events["forfeit"]["game"] == record.game_id
    assert not any(s in log for s in (record.secret, pair.clients[0].token, server.operator_token))


async def test_a_backup_restores_tokens_records_and_live_games(own_server, pair_on, dial, tmp_path):
    pair, file, folder = pair_on(own_server), tmp_path / "backup.rdb", tmp_path / "restored"
    done = await pair.operator.match("random", "heuristic", 3)
    records = await pair.operator.finished(done)
    _, ann, _ = await pair.start()
    turn = await ann.turn()
    cli("backup", file, "--data-dir", own_server.folder)
    assert file.stat().st_mode & 0o077 == 0

    refusal = cli("restore", file, "--data-dir", own_server.folder, check=False)
    assert "already holds data" in refusal.stderr
    for damaged in (file.read_bytes()[:-20], b"not a backup", b""):
        (tmp_path / "damaged").write_bytes(damaged)
        refusal = cli("restore", tmp_path / "damaged", "--data-dir", folder, check=False)
        assert "not a whole backup" in refusal.stderr

    cli("restore", file, "--data-dir", folder)
    with LocalServer(folder) as restored:
        client = dial(restored, pair.clients[0].token)
        assert await client.finished(done) == records
        assert (await (await client.stream()).turn()).observation == turn.observation


def test_a_failed_backup_keeps_the_last_one(tmp_path):
    file = tmp_path / "backup.rdb"
    file.write_text("the last one")
    assert "is it running" in cli("backup", file, "--data-dir", tmp_path, check=False).stderr
    assert file.read_text() == "the last one"


async def test_retention_deletes_only_old_records_and_only_when_set(own_server, dial):
    operator = dial(own_server, own_server.operator_token)
    (record,) = await operator.finished(await operator.match("random", "random"))
    own_server.stop()

    async def status(server):
        return (await dial(server).matches.GetRecord(RecordRef(game_id=record.game_id)).code()).name

    with LocalServer(own_server.folder, retention_days=1) as server:
        client = dial(server, server.operator_token)
        await client.finished(await client.match("random", "random"))
        assert await status(server) == "OK"
        redis_of(server).config_set("maxmemory", 1)  # a full Redis is when it is wanted most
        url = own_redis_url(server.folder)
        with LocalServer(server.folder / "tidier", redis_url=url, retention_days=1e-9):

            async def deleted():
                return await status(server) == "NOT_FOUND"

            await eventually(deleted)
        assert redis_of(server).xlen("lc:outcomes") == 2
