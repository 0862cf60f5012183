"""`sonde trend`. A test that takes `db` runs on SQLite and on PostgreSQL."""

import concurrent.futures
import copy
import csv
import http.client
import http.server
import json
import pathlib
import random
import ssl
import subprocess
import threading
import time
import urllib.error
import urllib.request

import pytest
from support.host import linux_only, needs
from support.trend_runs import add, check, fill, night, serve, shown, startups, statuses
from support.trends import execute, free_port
from support.view_recordings import MARKUP, MS, game
from support.waiting import wait_until

pytest_plugins = ["support.trend_fixtures"]
READER, WRITER = "r" * 16, "w" * 16


def test_a_recording_is_stored_once_in_real_units(sonde, db):
    sonde.write("game.data", game().bytes())
    sql = "select count(*) as n, 5 as five_ns from perf_sample"
    args = ("game.data", "--commit", "abc", "--value", "apk=2 MiB", "--sql", sql)
    assert "Stored" in add(sonde, db, *args, "--label", "os=15", "--label", "device=p8").stdout
    assert "Already" in add(sonde, db, *args, "--label", "device=p8", "--label", "os=15").stdout
    rows = shown(sonde, db)
    assert {(row["run"], row["labels"]) for row in rows} == {(1, "device=p8,os=15")}
    values = {(row["kind"], row["name"]): (row["value"], row["unit"]) for row in rows}
    assert values["function_self", "update"] == (50 * MS, "ns")
    assert values["function_total", "update"] == (70 * MS, "ns")
    assert values["function_self", MARKUP] == (4 * MS, "ns")
    assert values["value", "apk"] == (2 << 20, "bytes")
    assert (values["sql", "n"], values["sql", "five_ns"]) == ((100, ""), (5, "ns"))


def test_below_the_cut_is_missing_unless_watched(sonde, db):
    for number, update in enumerate((50, 1, 50)):
        sonde.write("game.data", game(update).bytes())
        add(sonde, db, "game.data", "--commit", number, "--keep", 1, "--watch", "dra*")
    rows = shown(sonde, db, "--figure", "function_self:*")
    assert [row["commit"] for row in rows if row["name"] == "update"] == ["0", "2"]
    assert [row["commit"] for row in rows if row["name"] == "draw"] == ["0", "1", "2"]
    assert "▅·▅" in sonde.run("trend", "show", "--db", db, "--figure", "update").stdout


def test_sums_may_be_given_per_second(sonde, file_db):
    sonde.write("game.data", game().bytes())
    add(sonde, file_db, "game.data", "--per", "second")
    update, draw = (shown(sonde, file_db, "--figure", f"*_self:{n}")[0] for n in ("update", "draw"))
    assert update["per"] == "second" and update["value"] > 50 * MS
    assert update["value"] == pytest.approx(5 * draw["value"])
    assert "no frames" in add(sonde, file_db, "game.data", "--per", "frame", status=1).stderr


def test_runs_of_a_commit_stay_apart_and_back_filling_sorts_by_time(sonde, db):
    add(sonde, db, "--commit", "new", "--value", "x=0.1", "--time", "2026-03-01T01:30:00+01:30")
    add(sonde, db, "--commit", "old", "--value", "x=1e-7", "--time", "2026-02-01")
    for name in "ab":
        add(sonde, db, "--commit", "old", "--value", "x=3", "--time", "2026-04-01", "--run", name)
    text = sonde.run("trend", "show", "--db", db, "--format", "csv").stdout
    rows = [(r["commit"], r["time"], float(r["value"])) for r in csv.DictReader(text.splitlines())]
    assert rows == [
        ("old", "2026-02-01T00:00:00Z", 1e-7),
        ("old", "2026-04-01T00:00:00Z", 3),
        ("old", "2026-04-01T00:00:00Z", 3),
        ("new", "2026-03-01T00:00:00Z", 0.1),
    ]
    assert check(sonde, db)["verdict"] == "too little data"


def test_a_regression_is_placed_sized_and_explained(sonde, db):
    steady = {"function_self:paint": 60 * MS, "function_self:tiny": 1000}
    before = {"cpu:all": 100 * MS, "function_self:a|<b>@c": 40 * MS, **steady}
    after = {**before, "cpu:all": 130 * MS, "function_self:a|<b>@c": 60 * MS}
    after.update({"function_self:fresh": 10 * MS, "function_self:tiny": 2000})
    fill(sonde, db, [before] * 11 + [after] * 9)
    (change,) = check(sonde, db, "--markdown", "comment.md", status=3)["changes"]
    assert (change["from"]["commit"], change["to"]["commit"]) == ("c11", "c12")
    assert [figure["name"] for figure in change["figures"]] == ["all", "a|<b>@c"]
    assert change["figures"][0]["relative"] == pytest.approx(0.3, abs=0.02)
    assert [cause["name"] for cause in change["explained_by"]] == ["a|<b>@c", "fresh"]
    assert change["explained_by"][1]["before"] is None
    assert r"| a\|\<b\>@&#8288;c (self) |" in (sonde.folder / "comment.md").read_text()
    assert "Regression at c12 (c11..c12" in sonde.run("trend", "check", "--db", db, status=3).stdout
    table = sonde.run("trend", "check", "--db", db, "--format", "csv", status=3).stdout
    assert [row["role"] for row in csv.DictReader(table.splitlines())].count("cause") == 2
    assert check(sonde, db, "--threshold", "60%")["verdict"] == "unchanged"


def test_a_regression_stands_until_it_is_accepted_or_undone(sonde, db):
    fill(sonde, db, startups(*[100] * 10, *[120] * 150))
    assert statuses(check(sonde, db, status=3)) == [("regression", "c11")]
    accept = ("trend", "accept", "--db", db, "--series", "nightly")
    assert "no run has the commit" in sonde.error(*accept, "--commit", "zzz")
    sonde.run(*accept, "--commit", "c5")
    check(sonde, db, status=3)
    sonde.run(*accept, "--note", "new shadows")
    assert check(sonde, db)["changes"][0]["note"] == "new shadows"
    fill(sonde, db, startups(*[150] * 6), first=161)
    assert statuses(check(sonde, db, status=3)) == [("regression", "c161"), ("accepted", "c11")]
    fill(sonde, db, startups(*[120] * 6), first=167)
    assert statuses(check(sonde, db))[:2] == [("improvement", "c167"), ("recovered", "c161")]


def test_a_function_that_is_gone_no_longer_regresses(sonde, file_db):
    fill(sonde, file_db, [{"x": 1, "function_self:f": ms * MS} for ms in [10] * 8 + [20] * 8])
    check(sonde, file_db, status=3)
    fill(sonde, file_db, [{"x": 1}] * 3, first=17)
    assert statuses(check(sonde, file_db)) == [("recovered", "c9")]


def test_higher_may_be_better_and_labels_are_judged_apart(sonde, file_db):
    for number in range(8):
        for device, fps in (("slow", 30), ("fast", 60 if number < 4 else 45)):
            value = ("--value", f"fps={fps}", "--higher-is-better", "fps")
            add(sonde, file_db, "--commit", number, "--label", f"device={device}", *value)
    assert check(sonde, file_db, "--label", "device=slow")["verdict"] == "unchanged"
    assert statuses(check(sonde, file_db, "--label", "device=f*", status=3)) == [
        ("regression", "4")
    ]


BUDGETS = """# Limits
frames:frame time p90 <= 16.7 ms  # 60 Hz
startup threshold 50%
[another]
* <= 0
"""


@pytest.mark.parametrize(
    "saved",
    [
        BUDGETS.encode(),
        BUDGETS.replace("\n", "\r\n").encode("utf-16"),
        BUDGETS.replace("\n", "\r").replace(" ", "\u00a0").encode("utf-8-sig"),
    ],
    ids=["plain", "utf-16", "pasted"],
)
def test_budgets(sonde, file_db, saved):
    sonde.write("budgets", saved)
    sonde.run("trend", "add", "--db", file_db, "--series", "another", "--value", "x=0")
    fill(
        sonde,
        file_db,
        [{"frames:frame time p90": 15 * MS, "startup": v} for v in [5] * 6 + [6] * 6],
    )
    options = ("--series", "nightly", "--budgets", "budgets")
    series = check(sonde, file_db, *options)
    assert [(b["line"], b["status"]) for b in series["budgets"]] == [(2, "kept")]
    fill(sonde, file_db, [{"frames:frame time p90": 18 * MS}], first=13)
    assert check(sonde, file_db, *options, status=3)["budgets"][0]["status"] == "broken"


def test_a_budget_may_name_a_slice_with_numbers_in_it(sonde, file_db):
    fill(sonde, file_db, [{"slice_self:Drawing # # #": 5 * MS}])
    budgets = sonde.write("budgets", "Drawing # # # <= 4ms #was 6\n")
    (budget,) = check(sonde, file_db, "--budgets", budgets, status=3)["budgets"]
    assert (budget["name"], budget["status"]) == ("Drawing # # #", "broken")


@pytest.mark.parametrize(
    "args, status, message",
    [
        ("add --series s --value x", 2, "NAME=NUMBER"),
        ("add --series s --value x=1,5", 2, "not a number"),
        ("add --series s --value x=nan", 2, "not a number"),
        ("add --series s --value x=1 --value x=2", 2, "twice"),
        ("add --series s --value x=1 --time 2026-02-30", 2, "not a time"),
        ("add --series s --value x=1 --label pixel", 2, "KEY=VALUE"),
        ("add --series s", 2, "nothing to add"),
        ("check --series nightl", 1, "nightly"),
        ("check --figure y", 1, "no figure matches"),
        ("check --budgets unitless", 2, "line 1: x needs a limit such as 16ms"),
        ("check --budgets prose", 2, "line 2"),
        ("serve --address 127.0.0.2 --port 0", 2, "needs a token for reading and one for writing"),
    ],
)
def test_mistakes_are_named(sonde, file_db, args, status, message):
    add(sonde, file_db, "--value", "x=5ms")
    sonde.write("unitless", "x <= 16")
    sonde.write("prose", "\nx under 16ms")
    assert message in sonde.error("trend", *args.split(), "--db", file_db, status=status)
    assert len(shown(sonde, file_db)) == 1


def test_reading_makes_no_database(sonde, file_db):
    assert "no database" in sonde.error("trend", "check", "--db", file_db)
    assert not pathlib.Path(file_db).exists()


def test_a_newer_schema_is_refused_untouched(sonde, db):
    add(sonde, db, "--value", "x=1")
    with serve(sonde, db) as server:
        assert server.ask("/health")[0] == 200
        execute(db, "UPDATE sonde_schema SET version = 3")
        assert server.ask("runs", night(1, {"x": 2}))[0] == server.ask("/health")[0] == 503
    assert "schema version 3" in add(sonde, db, "--value", "x=2", status=1).stderr
    assert "schema version 3" in sonde.error("trend", "serve", "--db", db, "--port", 0)
    assert execute(db, "SELECT version, (SELECT count(*) FROM sonde_run) FROM sonde_schema") == [
        ("3", "1")
    ]


def test_programs_that_start_together_share_one_database(sonde, db):
    def add_one(number):
        add(sonde, db, "--commit", number // 2, "--value", f"x{number // 2}=1")

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(add_one, range(8)))
    assert sorted(row["name"] for row in shown(sonde, db)) == ["x0", "x1", "x2", "x3"]


def test_commands_answer_the_same_through_a_server(sonde, db):
    fill(sonde, db, startups(*[100] * 8, *[130] * 8))
    with serve(sonde, db) as server:
        for command, status in (("show", 0), ("check", 3)):
            direct = sonde.run("trend", command, "--db", db, status=status).stdout
            assert (
                sonde.run("trend", command, "--server", server.url, status=status).stdout == direct
            )
        sonde.run("trend", "accept", "--server", server.url, "--series", "nightly")
        assert server.ask("check?series=night*")[1]["failed"] is False


def test_tokens_for_reading_and_writing(sonde, file_db):
    tokens = sonde.write("tokens", f"\ufeff# the team\r\nRead {READER}\r\n")
    with serve(sonde, file_db, "--tokens", tokens, SONDE_TREND_WRITE_TOKEN=WRITER) as server:
        run = night(1, {"x": 1})
        tried = (None, READER + "x", READER, WRITER)
        assert [server.ask("runs", run, token)[0] for token in tried] == [401, 401, 403, 200]
        assert [server.ask("history", token=token)[0] for token in tried] == [401, 401, 200, 200]
        assert server.ask("accept", {"series": "nightly"}, READER)[0] == 403
        assert server.ask("/health") == (200, {"version": 1, "status": "ok"})
        show = ("trend", "show", "--server", server.url)
        assert "SONDE_TREND_TOKEN" in sonde.error(*show)
        sonde.run(*show, env={"SONDE_TREND_TOKEN": READER})
        sonde.run(*show, "--token-file", sonde.write("token", READER + "\r\n"))
    for reader, message in (("", "at least 16"), (WRITER, "must differ")):
        env = {"SONDE_TREND_READ_TOKEN": reader, "SONDE_TREND_WRITE_TOKEN": WRITER}
        command = ("trend", "serve", "--db", file_db, "--port", 0)
        assert message in sonde.error(*command, env=env, status=2)


@linux_only
def test_another_address_answers_only_with_a_token(sonde, file_db):
    tokens = dict(SONDE_TREND_READ_TOKEN=READER, SONDE_TREND_WRITE_TOKEN=WRITER)
    with serve(sonde, file_db, "--address", "127.0.0.2", **tokens) as server:
        upload = ("trend", "add", "--server", server.url, "--series", "s", "--value", "x=1")
        assert "token is missing" in sonde.error(*upload)
        sonde.run(*upload, env={"SONDE_TREND_TOKEN": WRITER})


def test_size_and_rate_limits(sonde, file_db):
    with serve(sonde, file_db, "--size-limit", "1k", "--rate-limit", 2) as server:
        status, answer = server.ask("runs", night(1, {"x" * 2000: 1}))
        assert status == 413 and "1024 bytes" in answer["error"]
        answers = [server.ask("series") for _ in range(6)]
        assert answers[0][0] == 200
        assert any(s == 429 and "2 requests a minute" in a["error"] for s, a in answers)
        assert server.ask("/health")[0] == 200


def test_a_refusal_says_how_long_to_wait_and_commands_wait_that_long(sonde, file_db):
    add(sonde, file_db, "--value", "x=1")
    with serve(sonde, file_db, "--rate-limit", 20) as server:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with pytest.raises(urllib.error.HTTPError) as refusal:
            while True:
                direct.open(f"{server.url}api/v1/series").close()
        assert refusal.value.code == 429 and 1 <= int(refusal.value.headers["Retry-After"]) <= 3
        # Its own first pause is under a second, which would be too short.
        sonde.run("trend", "show", "--server", server.url, "--retries", 1)


def test_a_server_is_reached_through_tls(sonde, file_db):
    key, certificate = sonde.folder / "key.pem", sonde.folder / "certificate.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    command = [needs("openssl"), *options.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    class Proxy(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status, answer = server.ask(self.path, body, self.headers["Authorization"].split()[1])
            text = json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Length", len(text))
            self.end_headers()
            self.wfile.write(text)

    tokens = dict(SONDE_TREND_READ_TOKEN=READER, SONDE_TREND_WRITE_TOKEN=WRITER)
    with serve(sonde, file_db, **tokens) as server:
        with http.server.HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
            proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
            threading.Thread(target=proxy.serve_forever, daemon=True).start()
            upload = ("trend", "add", "--server", f"https://127.0.0.1:{proxy.server_port}")
            env = {"SONDE_TREND_TOKEN": WRITER, "no_proxy": "*", "CURL_CA_BUNDLE": ""}
            assert "certificate" in sonde.error(*upload, "--series", "s", "--value", "x=1", env=env)
            sonde.run(*upload, "--flush", env={**env, "CURL_CA_BUNDLE": str(certificate)})
            proxy.shutdown()
    assert [row["name"] for row in shown(sonde, file_db)] == ["x"]


def test_two_servers_share_one_postgresql(sonde, postgres):
    db = postgres.new_database()
    runs = [night(n, {"startup": 100 if n < 11 else 130, f"own{n}": 1}) for n in range(1, 21)]
    with serve(sonde, db) as first, serve(sonde, db) as second:
        uploads = [(server, run) for run in runs for server in (first, second)]
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(lambda each: each[0].ask("runs", each[1]), uploads))
        assert {status for status, _ in answers} == {200}
        for (_, one), (_, other) in zip(answers[::2], answers[1::2]):
            assert one["run"] == other["run"] and one["added"] != other["added"]
        assert statuses(second.ask("check")[1]["series"][0]) == [("regression", "c11")]
        first.ask("accept", {"series": "nightly"})
        assert second.ask("check")[1]["failed"] is False


def test_damaged_uploads_are_refused_whole(sonde, db):
    stacks = dict(measure="m", functions=["a"], origins=[0], nodes=[[-1, 0, 1], [0, 0, 2]])
    run = night(1, {"x": 1, "cpu:y": 2}, labels={"a": "b"}, stacks=stacks)
    cycle = copy.deepcopy(run)
    cycle["stacks"]["nodes"][0][0] = 1
    text = json.dumps(run).encode()
    choose = random.Random(1)
    with serve(sonde, db) as server:
        for bad in (cycle, night(1, {"x": 1e200}), night(1, {"x": "1"}), b"[" * 100000):
            assert server.ask("runs", bad)[0] == 400
        assert server.ask("runs", {**run, "version": 2})[0] == 422
        assert {server.ask("runs", text[:end])[0] for end in range(0, len(text), 9)} == {400}
        assert server.ask("series")[1]["series"] == []
        for _ in range(100):
            damaged = bytearray(text)
            damaged[choose.randrange(len(text))] = choose.choice(b'019-"{[,e\\\xff ')
            assert server.ask("runs", bytes(damaged))[0] in (200, 400)
        assert server.ask("check")[0] == 200


def test_a_failed_upload_is_kept_and_sent_later(sonde, file_db):
    server = serve(sonde, file_db)
    server.port = free_port()
    upload = ("trend", "add", "--server", f"http://127.0.0.1:{server.port}", "--retries", 0)
    for number in (1, 2):
        failure = sonde.error(*upload, "--series", "s", "--commit", number, "--value", "x=1")
        assert "is kept" in failure
    with server:
        done = sonde.run(*upload, "--series", "s", "--commit", 3, "--value", "x=1")
        assert "Sent 2 earlier runs" in done.stderr
        assert sonde.run(*upload, "--flush").stderr == ""
    assert [row["commit"] for row in shown(sonde, file_db)] == ["1", "2", "3"]


def test_the_server_outlives_a_restart_of_postgresql(sonde, postgres):
    with serve(sonde, postgres.new_database()) as server:
        assert server.ask("/health")[0] == 200
        postgres.stop()
        status, answer = server.ask("/health")
        postgres.start()
        assert status == 503 and str(postgres.port) not in answer["error"]
        assert server.ask("runs", night(1, {"x": 1}))[0] == 200


@pytest.mark.threads
def test_every_acknowledged_run_is_there_once_though_the_server_is_killed(sonde, db):
    clients, figures = 16, 20
    acknowledged, failures = [], []
    finish = threading.Event()
    values = [word for i in range(figures) for word in ("--value", f"x{i}={i}")]

    def upload(client, commit):
        if client % 2:
            where = ("--server", server.url, "--retries", 20, "--series", f"s{client % 3}")
            sonde.run("trend", "add", *where, "--commit", commit, *values, timeout=600)
            return
        # These never pause for long, so that a kill finds transactions under way.
        run = night(0, {f"x{i}": i for i in range(figures)}, series=f"s{client % 3}", commit=commit)
        while True:
            try:
                assert server.ask("runs", run)[0] == 200
                return
            except (OSError, http.client.HTTPException):
                failures.append(commit)
                time.sleep(0.1)

    def keep_uploading(client):
        for number in range(10**6):
            upload(client, f"{client}-{number}")
            acknowledged.append(f"{client}-{number}")
            if finish.is_set():
                return

    with concurrent.futures.ThreadPoolExecutor(clients) as pool:
        with serve(sonde, db, "--rate-limit", 10**6) as server:
            uploads = [pool.submit(keep_uploading, client) for client in range(clients)]
            try:
                for _ in range(3):
                    enough = len(acknowledged) + 30
                    wait_until(lambda: len(acknowledged) >= enough)
                    server.kill()
                    server.__enter__()
            finally:
                finish.set()
            for each in uploads:
                each.result()
    assert failures
    sql = "SELECT commit_id, (SELECT count(*) FROM sonde_value WHERE run_id = id) FROM sonde_run"
    assert sorted(execute(db, sql)) == sorted((commit, str(figures)) for commit in acknowledged)
