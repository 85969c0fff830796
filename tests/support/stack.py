"""The services of deploy/compose.yaml, started without Docker.

Commands, variables, files and health checks are the Compose file's own. Only what a container
would provide is replaced: host names by loopback, ports by free ones, and mounts by folders.
"""

import json
import os
import random
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psycopg

from drills.bench import wait_for
from posterity.stan.conda import cache_directory, install
from posterity.steps.processes import Service

DEPLOY = Path(__file__).parents[2] / "deploy"
PORTS = ("5432", "9333", "8081", "8888", "8333", "4200", "5000", "8080")
# PostgreSQL refuses to run as root.
DATABASE_USER = "nobody" if os.getuid() == 0 else None


def programs():
    """Return the folder of the servers' programs, installed where DATABASE_USER can read them."""
    cache = Path(f"/var/tmp/posterity-tests-{os.getuid()}")
    cache.mkdir(exist_ok=True)
    assert cache.lstat().st_uid == os.getuid()
    install(cache / "services", ["postgresql 17.*", "seaweedfs ==4.18", "docker-compose"])
    return cache / "services" / "bin"


def configure(folder, *arguments):
    """Follow the manual's first step in a copy of deploy/."""
    shutil.copytree(DEPLOY, folder, ignore=shutil.ignore_patterns("*.env"), dirs_exist_ok=True)
    command = [sys.executable, folder / "configure.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def compose_config(folder):
    command = [programs() / "docker-compose", "config", "--format=json"]
    return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True, check=False)


def read_variables(text):
    return dict(line.removeprefix("export ").split("=", 1) for line in text.splitlines())


def free_ports(count):
    """Return ports below the ephemeral range. SeaweedFS also takes each one plus 10,000."""
    found = []
    for port in random.SystemRandom().sample(range(11_000, 20_000), 500):
        with socket.socket() as first, socket.socket() as second:
            try:
                first.bind(("127.0.0.1", port))
                second.bind(("127.0.0.1", port + 10_000))
            except OSError:
                continue
        found.append(port)
        if len(found) == count:
            return found
    raise AssertionError("No free ports")


def bare_environment(home):
    """Return the variables of a new user, who shares only the compiled Stan programs."""
    home.mkdir(parents=True, exist_ok=True)
    passed_on = ("CMDSTAN", "SSL_CERT_FILE", "SSL_CERT_DIR")
    return {name: os.environ[name] for name in passed_on if name in os.environ} | {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "LC_ALL": "C.UTF-8",
        "POSTERITY_CACHE": str(cache_directory()),
        "AWS_EC2_METADATA_DISABLED": "true",
        "DO_NOT_TRACK": "1",
    }


class Stack:
    """The team's services under `root`. Each starts when it is first asked for."""

    def __init__(self, root):
        self.root = root
        self.running = {}
        self.ports = dict(zip(PORTS, free_ports(len(PORTS)), strict=True))
        deploy = root / "deploy"
        assert configure(deploy, "127.0.0.1").returncode == 0
        self.settings = read_variables((deploy / ".env").read_text())
        self.member = read_variables(self._native((deploy / "team.env").read_text()))
        self.study_url = self.database_url("study", "postgres", self.settings["POSTGRES_PASSWORD"])
        (deploy / "sources.env").write_text(f"STUDY_DATABASE={self.study_url}\n")
        self.config = json.loads(compose_config(deploy).stdout)

    @property
    def secrets(self):
        return [value for name, value in self.settings.items() if re.search("PASSWORD|KEY", name)]

    @property
    def volumes(self):
        services = map(self._service, self.config["services"])
        return [Path(mount["target"]) for s in services for mount in s.get("volumes", ())]

    def database_url(self, database, user, password):
        return f"postgresql://{user}:{password}@127.0.0.1:{self.ports['5432']}/{database}"

    def connect(self, database):
        url = self.database_url(database, "postgres", self.settings["POSTGRES_PASSWORD"])
        return psycopg.connect(url, autocommit=True)

    def log(self, name):
        return self.root / name / "service.log"

    def start(self, *names):
        """Start services and those they depend on, and wait until all are healthy."""
        names = [name for name in names if name not in self.running]
        needed = {need for name in names for need in self._service(name).get("depends_on", ())}
        if needed:
            self.start(*needed)
        names = [name for name in names if name not in self.running]
        for name in names:
            self._launch(name)
        for name in names:
            wait_for(lambda name=name: self.healthy(name), f"{name} to be healthy")

    def stop(self, *names):
        for name in names:
            self.running.pop(name).stop()

    def healthy(self, name):
        service, process = self._service(name), self.running[name]
        if "healthcheck" not in service:
            return not process.running and not self.log(name).read_text()
        assert process.running, self.log(name).read_text()
        check = service["healthcheck"]["test"][1:]
        return not subprocess.run(
            check, env=self._environment(name), capture_output=True
        ).returncode

    def _launch(self, name):
        service, environment = self._service(name), self._environment(name)
        for config in service.get("configs", ()):
            target = Path(config["target"])
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(self._native(self.config["configs"][config["source"]]["content"]))
        for volume in service.get("volumes", ()):
            Path(volume["target"]).mkdir(parents=True, exist_ok=True)
        command = (service["entrypoint"] or []) + service["command"]
        if name == "postgres":
            self._launch_postgres(
                service, [*command, "-c", "unix_socket_directories="], environment
            )
        else:
            self.running[name] = Service(command, environment, self.log(name))

    def _launch_postgres(self, service, command, environment):
        """Do what the entry point of PostgreSQL's image does."""
        is_new = not Path(environment["PGDATA"], "PG_VERSION").exists()
        if is_new:
            self._initialise_postgres(environment)
        log = self.log("postgres")
        self.running["postgres"] = Service(command, environment, log, DATABASE_USER)
        if is_new:
            wait_for(lambda: self.healthy("postgres"), "PostgreSQL")
            statements = Path(service["configs"][0]["target"]).read_text().splitlines()
            with self.connect("postgres") as connection:
                for statement in [*statements, "create database study"]:
                    connection.execute(statement)

    def _initialise_postgres(self, environment):
        password = self.root / "postgres" / "password"
        password.write_text(environment["POSTGRES_PASSWORD"])
        if DATABASE_USER:
            shutil.chown(environment["PGDATA"], DATABASE_USER)
        options = environment["POSTGRES_INITDB_ARGS"].split()
        subprocess.run(
            ["initdb", "--username=postgres", f"--pwfile={password}", "--no-sync", *options],
            env=environment,
            cwd=password.parent,
            user=DATABASE_USER,
            capture_output=True,
            check=True,
        )

    def _environment(self, name):
        variables = bare_environment(self.root / name)
        variables["PATH"] = variables["PATH"].replace(os.pathsep, f":{programs()}:", 1)
        return variables | self._service(name)["environment"]

    def _service(self, name):
        service = self.config["services"][name]
        mounts = [
            mount["target"] for key in ("volumes", "configs") for mount in service.get(key, ())
        ]
        inside = "|".join(map(re.escape, [*mounts, "/home/posterity"]))
        text = re.sub(f'(?<=["=])(?={inside})', str(self.root / name), json.dumps(service))
        return json.loads(self._native(text))

    def _native(self, text):
        text = re.sub(r"\b(postgres|s3|prefect|mlflow)(?=:\d{4}\b)|0\.0\.0\.0", "127.0.0.1", text)
        ports = "|".join(PORTS)
        return re.sub(f'(?<=[:="])({ports})\\b', lambda port: str(self.ports[port[0]]), text)
