"""A private PostgreSQL and a trend server, both on loopback, for tests and benchmarks."""

import contextlib
import http.client
import json
import os
import pathlib
import pwd
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
import urllib.parse

from . import servers

POSTGRES_TREE = servers.UNPACKED / "postgresql"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def postgres_command(name, *args, tree=POSTGRES_TREE):
    """The arguments of Popen that run one of PostgreSQL's programs."""
    program = servers.find_program(tree, name)
    assert program, "there is no PostgreSQL: run scripts/setup --tests"
    return dict(args=[program, *args], env=servers.environment(tree))


class Postgres:
    """A cluster in a temporary folder. It refuses to run as root, so root runs it as nobody."""

    def __init__(self):
        self.folder = tempfile.mkdtemp(prefix="sonde-postgres-")
        self.password = secrets.token_hex(8)
        self.port = free_port()
        self.databases = 0
        self.process = None
        self.identity = {}
        self.tree = POSTGRES_TREE
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.identity = dict(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            if self.tree.exists():  # The checkout may lie where only root can go.
                self.tree = pathlib.Path(self.folder, "programs")
                shutil.copytree(POSTGRES_TREE, self.tree, symlinks=True)

    def __enter__(self):
        with open(f"{self.folder}/password", "w") as file:
            os.fchmod(file.fileno(), 0o644)
            file.write(self.password)
        options = "-D data -U sonde -A password --pwfile password -E UTF8 --no-locale --no-sync"
        with contextlib.ExitStack() as undo:
            undo.push(self)
            assert self.launch("initdb", *options.split()).wait() == 0, self.log()
            self.start()
            undo.pop_all()
        return self

    def __exit__(self, *failure):
        self.stop()
        shutil.rmtree(self.folder)

    def launch(self, program, *args):
        with open(f"{self.folder}/log", "a") as log:
            command = postgres_command(program, *args, tree=self.tree)
            return subprocess.Popen(
                **command, cwd=self.folder, stdout=log, stderr=log, **self.identity
            )

    def log(self):
        with open(f"{self.folder}/log") as log:
            return log.read()

    def start(self):
        where = ["-h", "127.0.0.1", "-p", str(self.port)]
        # -F does without fsync, which matters only if the machine itself fails.
        self.process = self.launch("postgres", "-D", "data", "-F", "-k", "", *where)
        while subprocess.run(**postgres_command("pg_isready", "-q", *where)).returncode:
            assert self.process.poll() is None, self.log()
            time.sleep(0.05)

    def stop(self):
        if self.process:
            self.process.send_signal(signal.SIGINT)
            self.process.wait()

    def url(self, database):
        return f"postgresql://sonde:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        self.databases += 1
        execute(self.url("postgres"), f"CREATE DATABASE trends{self.databases}")
        return self.url(f"trends{self.databases}")


def execute(database, sql):
    """Runs a statement in either kind of database. Returns its rows, as tuples of text."""
    if database.startswith("postgresql://"):
        command = postgres_command("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", database, "-c", sql)
        text = subprocess.run(**command, check=True, stdout=subprocess.PIPE, text=True).stdout
        return [tuple(line.split("|")) for line in text.splitlines()]
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        return [tuple(map(str, row)) for row in connection.execute(sql)]


class Server:
    """`sonde trend serve`. When it is started again, it has the same port."""

    def __init__(self, program, database, *options, env=None):
        self.command = [program, "trend", "serve", "--db", database, *map(str, options)]
        self.env = env
        self.port = 0

    def __enter__(self):
        command = [*self.command, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=self.env)
        with self.process.stdout as output:
            self.url = output.readline().strip()
        assert self.url, "the server did not start"
        self.port = urllib.parse.urlsplit(self.url).port
        return self

    def __exit__(self, *failure):
        self.process.terminate()
        assert self.process.wait() == 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    def ask(self, path, body=None, token=None):
        """The status and the answer. With a body it is a POST."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        with contextlib.closing(connection):
            connection.request(
                "GET" if body is None else "POST",
                path if path.startswith("/") else f"/api/v1/{path}",
                json.dumps(body) if isinstance(body, dict) else body,
                {"Authorization": f"Bearer {token}"} if token else {},
            )
            response = connection.getresponse()
            return response.status, json.load(response)
