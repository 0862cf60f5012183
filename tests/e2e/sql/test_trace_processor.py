"""The command lines and the HTTP interface of Perfetto's trace processor."""

import contextlib
import gzip
import http.client
import os
import re
import socket
import sqlite3
import struct
import subprocess
import sys

import pytest
from support.protobuf import decode, message
from support.sql_trace import small_trace

NAMES = "select name from slice where name in ('frame', 'draw', 'other') order by ts"
NAMES_CSV = '"name"\n"frame"\n"draw"\n'
COUNT_UP = "with recursive n(i) as (select 1 union all select i + 1 from n {}) "
NOBODY = 65534


@pytest.fixture
def shell(sonde):
    """The program under the trace processor's name, beside a trace."""
    link = sonde.folder / "trace_processor_shell"
    link.symlink_to(sonde.program)
    sonde.program = link
    sonde.write("trace", small_trace())
    sonde.write("q.sql", NAMES)
    return sonde


@pytest.mark.parametrize(
    "words",
    [
        ["-q", "q.sql", "trace"],
        ["trace", "--query-file=q.sql", "--full-sort", "--no-ftrace-raw", "-W"],
        ["-q", "/dev/stdin", "trace"],
        ["-Q", f"-- The names.\n{NAMES}", "trace"],
        ["query", "trace", NAMES],
        ["--dev", "query", "-f", "q.sql", "trace"],
        ["query", "-f", "-", "trace"],
        ["query", "trace"],
    ],
)
def test_old_and_new_ways_to_query(shell, words):
    assert shell.run(*words, stdin=NAMES).stdout == NAMES_CSV


def test_it_is_a_command_too(sonde):
    trace = sonde.write("trace", small_trace())
    assert sonde.run("trace-processor", "-Q", NAMES, trace).stdout == NAMES_CSV


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_sql_as_editors_save_it(shell, encoding):
    shell.write("q.sql", f"-- Names\r\n{NAMES};\r\n".encode(encoding))
    assert shell.run("-q", "q.sql", "trace").stdout == NAMES_CSV


def test_csv(shell):
    sql = """create perfetto table t as select 7 i;
        select -1 i, 1.5 r, null n, x'00' b, '=a,"b"' t;
        select 1 as suppress_query_output;
        select i from t where 0;
        select i from t"""
    assert shell.run("-Q", sql, "trace").stdout == (
        '"i","r","n","b","t"\n-1,1.500000,"[NULL]","<raw bytes>","=a,"b""\n\n"i"\n\n"i"\n7\n'
    )


def test_a_failing_statement_fails_the_run(shell):
    late = "select abs(x) suppress_query_output from (select 1 x union all select -1 << 63)"
    assert "overflow" in shell.error("-Q", late, "-p", "times", "trace")
    assert not (shell.folder / "times").exists()


def test_timings_replace_earlier_timings_only(shell):
    for _ in range(2):
        shell.run("-q", "q.sql", "--perf-file", "times", "trace")
        assert re.fullmatch(r"\d+,\d+", (shell.folder / "times").read_text())
    assert "own kind" in shell.error("-Q", NAMES, "-p", "q.sql", "trace")


def test_export(shell):
    for words in (["-e", "out"], ["export", "sqlite", "-o", "out"]):
        shell.run(*words, "trace")
        with contextlib.closing(sqlite3.connect(shell.folder / "out")) as database:
            assert database.execute(NAMES).fetchall() == [("frame",), ("draw",)]
    assert "the recording itself" in shell.error("-e", "trace", "trace", status=2)


@pytest.mark.parametrize(
    "line, status, said",
    [
        ("--run-metrics android_startup trace", 2, "lacks the trace processor's metrics"),
        ("metrics trace", 1, "no `metrics` here"),
        ("export arrow_tar -o out trace", 1, "only format here is sqlite"),
        ("export sqlite trace", 2, "needs -o"),
        ("server unix trace", 1, "server http"),
        ("-q q.sql -e out trace", 2, "only one of those"),
        ("-q q.sql", 2, "no trace"),
        ("-Q ; trace", 2, "no SQL"),
        ("query -", 2, "both come from standard input"),
        ("-D --http-port 0 --http-ip-address 0.0.0.0", 2, "listens only on 127.0.0.1"),
        ("-D --http-port 0 absent", 1, "no such file"),
    ],
)
def test_refusals(shell, line, status, said):
    assert said in shell.error(*line.split(), status=status)


class Refusal(Exception):
    pass


def signed_varints(data):
    value = shift = 0
    for byte in data:
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield value - (value >> 63 << 64)
            value = shift = 0


def cells(batch):
    types, ints, reals, texts = (b"".join(batch.get(field, [])) for field in (1, 2, 3, 5))
    values = {
        2: signed_varints(ints),
        3: (real for (real,) in struct.iter_unpack("<d", reals)),
        4: iter(texts.decode().split("\0")),
        5: iter(batch.get(4, [])),
    }
    return [None if kind == 1 else next(values[kind]) for kind in types]


class Client:
    def __init__(self, port):
        self.connection = http.client.HTTPConnection("localhost", port, timeout=60)

    def send(self, path, body=None, headers=None):
        self.connection.request("GET" if body is None else "POST", path, body, headers or {})
        reply = self.connection.getresponse()
        return reply.status, reply.read()

    def call(self, path, body=None, error_field=2):
        status, data = self.send(path, body)
        assert status == 200
        reply = decode(data)
        if error_field in reply:
            raise Refusal(reply[error_field][0].decode())
        return reply

    def load(self, trace):
        for at in range(0, len(trace), 100):
            self.call("/parse", trace[at : at + 100])
        self.send("/notify_eof")

    def query(self, sql):
        reply = self.call("/query", message({1: sql}))
        self.columns = [name.decode() for name in reply.get(1, [])]
        self.batches = [decode(batch) for batch in reply[3]]
        assert [batch[6] for batch in self.batches] == [[0]] * (len(self.batches) - 1) + [[1]]
        return [
            row
            for batch in self.batches
            for row in zip(*[iter(cells(batch))] * len(self.columns), strict=True)
        ]


@pytest.fixture
def serve(shell):
    with contextlib.ExitStack() as stack:

        def stop(server):
            server.terminate()
            assert server.wait(60) == 0

        def start(*words):
            server = stack.enter_context(shell.start(*(words or ["-D"]), "--http-port", 0))
            stack.callback(stop, server)
            client = Client(int(re.search(r"port (\d+)", server.stdout.readline())[1]))
            stack.callback(client.connection.close)
            return client

        yield start


@pytest.mark.threads
def test_a_trace_comes_in_pieces_and_another_replaces_it(serve):
    client = serve()
    assert client.query("select count(*) from slice") == [(0,)]
    client.load(small_trace())
    assert client.query("create perfetto table mine as select 1 x") == []
    assert client.query(f"select x from mine; {NAMES}") == [("frame",), ("draw",)]

    client.load(gzip.compress(small_trace("other")))
    assert client.query(NAMES) == [("frame",), ("other",)]
    assert client.query("select count(*) > 0 from ftrace_event") == [(1,)]
    with pytest.raises(Refusal, match="mine"):
        client.query("select x from mine")


def test_a_trace_from_the_command_line(serve, shell):
    shell.write("team/a.sql", "create perfetto view answer as select 42 x;")
    client = serve("server", "http", "trace", "--add-sql-package", "team")
    status = client.call("/status", error_field=None)
    assert (status[1], status[3]) == ([b"trace"], [14])
    assert client.query("include perfetto module team.a; select x from answer") == [(42,)]
    for _ in range(2):
        client.query("create table mine(x)")
        client.call("/restore_initial_tables")
    assert client.query(NAMES) == [("frame",), ("draw",)]


def test_every_type_and_many_batches(serve):
    client = serve()
    assert client.query("select -1 << 63 a, 0.1 b, null c, 'é' d, x'0001' e, '' f, x'' g") == [
        (-(1 << 63), 0.1, None, "é", b"\0\1", "", b"")
    ]
    assert client.columns == list("abcdefg")
    assert client.query("select 'a' || char(0) || 'b', 'c'") == [("a", "c")]
    rows = client.query(COUNT_UP.format("where i < 20000") + "select i, 'n' || i, null from n")
    assert rows == [(i, f"n{i}", None) for i in range(1, 20001)]
    assert len(client.batches) > 1


@pytest.mark.parametrize("trace, said", [(b"\xff" * 300, "the trace"), (b"", "trace is empty")])
def test_an_unreadable_trace_does_not_pass_for_an_empty_one(serve, trace, said):
    client = serve()
    client.load(trace)
    with pytest.raises(Refusal, match=said):
        client.query("select count(*) from slice")
    client.call("/parse", small_trace())
    with pytest.raises(Refusal, match="not all arrived"):
        client.query(NAMES)
    client.call("/notify_eof")
    assert len(client.query(NAMES)) == 2


def test_sql_cannot_touch_files(serve, shell):
    client = serve()
    for sql in ("attach 'made' as other", "vacuum into 'made'", "select load_extension('made')"):
        with pytest.raises(Refusal):
            client.query(sql)
    assert not (shell.folder / "made").exists()


def test_export_over_http(serve, shell):
    client = serve("-D", "trace")
    path = shell.write("out", client.send("/export", message({1: 3}))[1])
    with contextlib.closing(sqlite3.connect(path)) as database:
        assert database.execute(NAMES).fetchall() == [("frame",), ("draw",)]
    with pytest.raises(ConnectionError):
        client.send("/export", message({1: 2}))


def test_what_is_lacking_is_named(serve):
    client = serve()
    for path, field, said in [
        ("/compute_metric", 2, "metrics"),
        ("/disable_and_read_metatrace", 2, "was not enabled"),
    ]:
        with pytest.raises(Refusal, match=said):
            client.call(path, b"", field)
    assert b"Perfetto UI" in client.send("/rpc", b"")[1]


def test_a_summary(serve):
    client = serve("-D", "trace")
    spec = 'metric_spec { id: "m" value: "n" query { sql { sql: "SELECT count(*) n FROM %s" } } }'
    reply = client.call("/trace_summary", message({2: spec % "perf_sample", 3: {3: True}}), 3)
    bundle = decode(decode(reply[1][0])[3][0])
    assert bundle[1] == [b"m"] and bundle[2][0].endswith(struct.pack("<d", 3))
    with pytest.raises(Refusal, match="the metric m: no such table"):
        client.call("/trace_summary", message({2: spec % "missing", 3: {1: "m"}}), 3)


def test_a_metatrace_has_the_queries_since_it_began(serve):
    client = serve("-D", "trace")
    client.query("select 1")
    client.send("/enable_metatrace")
    client.query("select 2")
    client.load(client.call("/disable_and_read_metatrace")[1][0])
    queries = client.query("select extract_arg(arg_set_id, 'debug.query'), dur > 0 from slice")
    assert queries == [("select 2", 1)]


def test_web_pages_are_refused(serve):
    client = serve()
    for headers in (
        {"Origin": f"http://localhost:{client.connection.port}"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Referer": "http://page.invalid/"},
        {"Host": "page.invalid"},
    ):
        assert client.send("/status", headers=headers)[0] == 403
    assert client.send("/status")[0] == 200


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root on Linux")
def test_other_users_are_refused(serve):
    port = serve().connection.port
    ask = rf"exec 3<>/dev/tcp/127.0.0.1/{port}; printf 'GET /status HTTP/1.0\r\n"
    ask += r"Host: localhost\r\n\r\n' >&3; cat <&3"
    for user, said in ((0, b"200 OK"), (NOBODY, b"only the user who started it")):
        assert said in subprocess.check_output(["bash", "-c", ask], user=user, cwd="/")


@pytest.mark.threads
def test_hanging_up_cancels_a_query(serve):
    client = serve()
    body = message({1: COUNT_UP.format("") + "select count(*) from n"})
    head = f"POST /query HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", client.connection.port), timeout=0.3) as other:
        other.sendall(head.encode() + body)
        with pytest.raises(TimeoutError):
            other.recv(1)
    assert client.query("select 1") == [(1,)]


def test_piped_sql_needs_no_last_semicolon(shell):
    assert "draw" in shell.run("trace", stdin=NAMES).stdout
    assert "no such column" in shell.run("trace", stdin="select nope", status=1).stderr


def test_a_second_trace_is_named_as_the_mistake(shell):
    assert "is not expected after the trace" in shell.error(
        "-q", "q.sql", "trace", "trace", status=2
    )
