"""Runs the compose file's own commands, environment and health checks, without Docker."""

import json
import os
import shutil
import subprocess
from graphlib import TopologicalSorter
from pathlib import Path

from tests.deploy.hosts import ROOT, Network
from tests.support.waiting import wait_until


def checkout(folder):
    """A copy of the deployment's files, as an operator first has them."""
    shutil.copytree(ROOT / "deploy", folder / "deploy", ignore=shutil.ignore_patterns("*.pem"))
    for name in ("docker-compose.yml", ".env.example"):
        shutil.copy(ROOT / name, folder)
    return folder


def make_env(project, **settings):
    subprocess.run([project / "deploy/make-env"], check=True, capture_output=True)
    with (project / ".env").open("a") as file:
        file.writelines(f"{name}={value}\n" for name, value in settings.items())


def config(project, *options):
    command = ["docker-compose", *options, "config", "--format", "json"]
    clean = {"PATH": os.environ["PATH"], "HOME": str(project)}
    return subprocess.run(command, cwd=project, env=clean, capture_output=True, text=True)


def services(project, *options):
    done = config(project, *options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


class Stack(Network):
    """Only addresses, ports and the places of volumes differ from the file."""

    def __init__(self, project):
        super().__init__(project / "containers")
        self.services, self.hosts, self._checks = services(project), {}, {}

    def __getitem__(self, service):
        return self.hosts[service][0]

    def up(self):
        needs = {name: service.get("depends_on", {}) for name, service in self.services.items()}
        self.hosts = {name: self._create(name) for name in self.services}
        for name in TopologicalSorter(needs).static_order():
            for needed in needs[name]:
                self.wait_healthy(self[needed])
            for host in self.hosts[name]:
                self._configure(host, self.services[name])
                host.start()
        for host in self._checks:
            self.wait_healthy(host)

    def healthy(self, host):
        return host.run(*self._checks[host]).returncode == 0

    def wait_healthy(self, host):
        wait_until(lambda: not host.running or self.healthy(host), f"{host.name} is healthy")
        assert host.running, host.log.read_text()

    def published(self, service, port):
        """Where a port that the file publishes leads."""
        (target,) = [p["target"] for p in self.services[service]["ports"] if p["published"] == port]
        return self[service].address(target)

    def _create(self, name):
        service = self.services[name]
        aliases = [
            a for net in service["networks"].values() for a in (net or {}).get("aliases", [])
        ]
        count = service.get("deploy", {}).get("replicas", 1)
        return [self.host(f"{name}-{number}", name, *aliases) for number in range(count)]

    def _configure(self, host, service):
        mounts = {volume["target"]: _mount(host, volume) for volume in service.get("volumes", [])}

        def here(text):
            for target, folder in mounts.items():
                if text.startswith(target):
                    return folder + text.removeprefix(target)
            return host.localize(text)

        host.command = [here(part) for part in service["command"]]
        host.environment = {key: here(value) for key, value in service["environment"].items()}
        if "healthcheck" in service:
            form, *check = service["healthcheck"]["test"]
            assert form == "CMD"
            self._checks[host] = [here(part) for part in check]


def _mount(host, volume):
    folder = host.folder / Path(volume["target"]).name
    if volume["type"] == "bind":
        shutil.copytree(volume["source"], folder)
        for file in folder.glob("*.cfg"):
            file.write_text(host.localize(file.read_text()))
    else:
        folder.mkdir()
    return str(folder)
