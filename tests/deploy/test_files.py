"""What can be told from the deployment's files without an engine."""

import re
import tomllib

from tests.deploy.compose import checkout, config, make_env, services
from tests.deploy.hosts import ROOT


def stage(name):
    """The instructions that make an image, without those of the stages that it copies from."""
    parts = re.split(r"(?m)^FROM (\S+) AS (\S+)$", (ROOT / "deploy/Dockerfile").read_text())
    stages = {parts[at + 1]: (parts[at], parts[at + 2]) for at in range(1, len(parts), 3)}
    parent, text = stages[name]
    return (stage(parent) if parent in stages else "") + re.sub(r"(?m)^#.*", "", text)


def test_there_is_no_default_secret(project):
    assert "run deploy/make-env" in config(project).stderr
    (project / ".env").write_text((project / ".env.example").read_text())
    assert config(project).returncode


def test_secrets_are_fresh_private_and_never_replaced(tmp_path):
    files = [checkout(tmp_path / name) / ".env" for name in "ab"]
    for file in files:
        make_env(file.parent)
    texts = [file.read_text() for file in files]
    assert len(set(re.findall(r"=([0-9a-f]{64})\n", "".join(texts)))) == 4
    assert files[0].stat().st_mode & 0o777 == 0o600
    make_env(files[0].parent)
    assert files[0].read_text() == texts[0]


def test_every_service_is_watched_and_reachable_from_this_machine_only(project):
    make_env(project, COMPOSE_PROFILES="replicas")
    found = services(project)
    for service in found.values():
        assert service["restart"] == "unless-stopped"
        assert service["healthcheck"]["test"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
    assert {name for name in found if "ports" in found[name]} == {"server", "proxy"}
    assert found["redis"]["volumes"][0]["type"] == "volume"
    assert found["redis"]["networks"].keys().isdisjoint(found["proxy"]["networks"])
    assert list(found["worker"]["environment"]) == ["LOST_CITIES_REDIS_URL"]


def test_servers_watch_the_proxy_just_when_there_is_one(project):
    def watching(*options):
        found = services(project, *options).items()
        return {n for n, s in found if s["environment"].get("LOST_CITIES_PROXY_HEALTH_URL")}

    make_env(project)
    assert watching() == set()
    assert watching("--profile", "replicas") == {"replica"}
    make_env(project, COMPOSE_PROFILES="replicas")
    assert watching() == {"server", "replica"}


def test_images_are_not_root_and_only_the_worker_has_torch():
    for name in ("server", "worker"):
        assert re.findall(r"USER (\S+)", stage(name)) == ["10001"]
        assert f"COPY --from=build-{name} /opt/arena " in stage(name)
        assert "install" not in stage(name)
    assert not re.search(r"torch|\[train", stage("build-server"))
    assert re.search(r"constraints.txt .*/whl/cpu torch\n.*\[train\]", stage("build-worker"))


def test_the_build_context_holds_the_package_and_no_secret():
    lines = [line for line in (ROOT / ".dockerignore").read_text().split("\n") if line[:1] != "#"]
    assert lines[0] == "*"
    packaging = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = {"pyproject.toml", "setup.py", "constraints.txt", packaging["project"]["readme"]}
    needed |= {*packaging["tool"]["setuptools"]["packages"]["find"]["where"]}
    assert {line[1:] for line in lines if line.startswith("!")} == needed
