"""Exports to SQLite and to a real ClickHouse server."""

import contextlib
import shutil
import socket
import sqlite3
import subprocess
import time
import urllib.request

import pytest
from support import servers
from support.sql_trace import small_trace

PASSWORD = "p@ss word"
AWKWARD_NAME = "it's a \\N\t`name`"
SERVER_CONFIG = """<yandex>
  <logger><level>error</level><log>{folder}/log</log></logger>
  <listen_host>127.0.0.1</listen_host><http_port>{port}</http_port>
  <path>{folder}/data/</path><tmp_path>{folder}/tmp/</tmp_path>
  <mark_cache_size>5368709120</mark_cache_size><timezone>UTC</timezone>
  <users_config>{folder}/users.xml</users_config>
</yandex>"""
ACCESS = "<networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>"
USERS_CONFIG = f"""<yandex>
  <profiles><default/></profiles><quotas><default/></quotas>
  <users>
    <default><password/>{ACCESS}</default>
    <fleet><password>{PASSWORD}</password>{ACCESS}</fleet>
  </users>
</yandex>"""


@pytest.fixture
def trace(sonde):
    return sonde.write("small.pftrace", small_trace(AWKWARD_NAME))


def read(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def test_sqlite_gets_every_table(sonde, trace):
    output = sonde.write("out.sqlite", "an older file")
    sonde.run("export", trace, "-o", output, "--force")
    assert read(output, "PRAGMA integrity_check") == [("ok",)]
    listed = """SELECT name FROM sonde_reference WHERE module IS NULL AND role IS NULL
      AND kind IN ('table', 'view') AND name != 'sonde_reference'"""
    assert set(read(output, "SELECT name FROM sqlite_master")) == set(sonde.query(trace, listed))
    for table in ("slice", "slices", "counter", "thread_track", "ftrace_event", "args", "machine"):
        rows = read(output, f"SELECT * FROM {table}")
        assert rows and rows == sonde.query(trace, f"SELECT 1 FROM raw; SELECT * FROM {table}")


def test_sqlite_gets_a_query_of_several_recordings(sonde, trace):
    sonde.write("other.pftrace", small_trace("other"))
    query = ["--sql", "SELECT name FROM slice WHERE ts = 1100", "--tables", "mine"]
    sonde.run("export", trace.name, "other.pftrace", "-o", "out.db", *query)
    rows = [(trace.name, AWKWARD_NAME), ("other.pftrace", "other")]
    assert read(sonde.folder / "out.db", "SELECT recording, name FROM mine") == rows


def test_a_failed_sqlite_export_leaves_nothing(sonde, trace):
    error = sonde.error("export", trace, "-o", "out.db", "--tables", "sched,slise")
    assert "Did you mean slice?" in error
    assert not list(sonde.folder.glob("*out.db*"))


class Server:
    def __init__(self, port):
        self.port = port
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def url(self, database, login=""):
        return f"clickhouse://{login}127.0.0.1:{self.port}/{database}"

    def ask(self, sql):
        with self.opener.open(f"http://127.0.0.1:{self.port}/", sql.encode(), 60) as reply:
            return reply.read().decode().rstrip("\n")


@pytest.fixture(scope="module")
def clickhouse(tmp_path_factory):
    tree = servers.UNPACKED / "clickhouse-server"
    program = servers.find_program(tree, "clickhouse-server")
    if not program and not shutil.which("apt-get"):
        pytest.skip("clickhouse-server is not installed")
    assert program, "there is no ClickHouse: run scripts/setup --tests"
    folder = tmp_path_factory.mktemp("clickhouse")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        server = Server(probe.getsockname()[1])
    (folder / "config.xml").write_text(SERVER_CONFIG.format(folder=folder, port=server.port))
    (folder / "users.xml").write_text(USERS_CONFIG)
    command = [program, f"--config-file={folder}/config.xml"]
    with subprocess.Popen(command, cwd=folder, env=servers.environment(tree)) as process:
        try:
            deadline = time.monotonic() + 120
            while True:
                assert process.poll() is None and time.monotonic() < deadline
                with contextlib.suppress(OSError):
                    server.ask("SELECT 1")
                    break
                time.sleep(0.1)
            yield server
        finally:
            process.kill()


def test_clickhouse_holds_each_recording_once(sonde, trace, clickhouse):
    sonde.write("more/other.pftrace", small_trace("other"))
    sonde.write("more/copy.pftrace", trace.read_bytes())
    target = ["--to", clickhouse.url("once"), "--tables", "slice,counter,android_logs"]
    sonde.run("export", trace, *target)
    sonde.run("export", "more", trace, *target)
    [(slices,)] = sonde.query(trace, "SELECT count(*) FROM slice")
    counts = "SELECT count(), uniqExact(recording_id) FROM once.slice"
    assert clickhouse.ask(counts) == f"{2 * slices}\t2"
    name = f"SELECT hex(name) FROM once.slice WHERE ts = 1100 AND recording = '{trace}'"
    assert clickhouse.ask(name) == AWKWARD_NAME.encode().hex().upper()
    assert (
        clickhouse.ask("SELECT sum(value), sum(isNull(arg_set_id)) FROM once.counter") == "1816\t4"
    )
    assert clickhouse.ask("SHOW TABLES FROM once").split() == ["android_logs", "counter", "slice"]


def test_clickhouse_gets_every_table_by_default(sonde, trace, clickhouse):
    sonde.run("export", trace, "--to", clickhouse.url("everything"))
    assert clickhouse.ask("SELECT count() FROM everything.sched") == "4"


def test_a_querys_columns_widen_and_its_rows_are_replaced(sonde, trace, clickhouse):
    other = sonde.write("other.pftrace", small_trace("other"))
    target = ["--to", clickhouse.url("wide"), "--sql"]
    sonde.run("export", trace, *target, "SELECT 1 AS n, NULL AS note")
    sonde.run("export", other, *target, "SELECT 2.5 AS n, 'a' AS note, 7 AS `new one`")
    rows = "SELECT n, note, `new one` FROM wide.query ORDER BY n"
    assert clickhouse.ask(rows) == "1\t\\N\t\\N\n2.5\ta\t7"
    sonde.run("export", trace, *target, "SELECT 1 AS n WHERE 0")
    assert clickhouse.ask(rows) == "2.5\ta\t7"


def test_an_interrupted_export_leaves_no_duplicates(sonde, trace, clickhouse):
    rows = 300_000
    query = f"""WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
      SELECT i FROM n"""
    export = ["export", trace, "--to", clickhouse.url("cut"), "--sql", query]
    staging = "SELECT count() FROM system.tables WHERE database = 'cut' AND name != 'query'"
    sonde.run(*export)
    with sonde.start(*export) as process:
        while process.poll() is None and clickhouse.ask(staging) == "0":
            pass
        process.kill()
    assert clickhouse.ask("SELECT count() FROM cut.query") == str(rows)
    sonde.run(*export)
    assert clickhouse.ask("SELECT count(), uniqExact(i) FROM cut.query") == f"{rows}\t{rows}"
    assert clickhouse.ask(staging) == "0"


def test_a_bad_recording_does_not_stop_the_others(sonde, trace, clickhouse):
    bad = sonde.write("bad.pftrace", bytes(range(255, 0, -1)))
    error = sonde.error("export", bad, trace, "--to", clickhouse.url("some"), "--tables", "sched")
    assert "bad.pftrace" in error and "1 of 2 recordings failed" in error
    assert clickhouse.ask("SELECT count() FROM some.sched") == "4"


def test_passwords_are_used_and_never_shown(sonde, trace, clickhouse):
    export = ["export", trace, "--tables", "cpu", "--to"]
    sonde.run(*export, clickhouse.url("locked", "fleet:p%40ss%20word@"))
    sonde.run(*export, clickhouse.url("locked", "fleet@"), env={"CLICKHOUSE_PASSWORD": PASSWORD})
    error = sonde.error(*export, clickhouse.url("locked", "fleet:secret@"))
    assert "refused" in error and "secret" not in error


def test_someone_elses_table_is_left_alone(sonde, trace, clickhouse):
    clickhouse.ask("CREATE TABLE default.cpu (n Int8) ENGINE = Log")
    error = sonde.error("export", trace, "--tables", "cpu", "--to", clickhouse.url(""), status=2)
    assert "Sonde did not make it" in error


def test_a_server_that_is_not_there(sonde, trace):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        error = sonde.error("export", trace, "--to", Server(unused.getsockname()[1]).url("x"))
    assert "HTTP port" in error
    assert "needs an address" in sonde.error("export", trace, "--to", "clickhouse", status=2)
