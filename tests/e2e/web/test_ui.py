"""The server of sonde ui. The pages are tested in a browser, under web/test."""

import concurrent.futures
import os
import pathlib
import stat

import pytest
from support import host
from support.android_device import DEBUGGABLE_APP
from support.ui_server import UiServer
from support.view_recordings import MS, game, scrolling
from support.waiting import wait_until
from record.test_instruments import PHONE, Mac

pytest_plugins = ["support.android_fixtures"]

FILE = "recordings/file1"
ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) "


@pytest.fixture
def ui(sonde):
    with UiServer(sonde, "--no-browser", sonde.write("a.pftrace", scrolling().bytes())) as server:
        yield server


def test_the_address_is_on_loopback_with_a_token_and_shows_the_file(ui):
    assert ui.address == f"http://127.0.0.1:{ui.port}{ui.prefix}#recording=file1"
    assert len(ui.prefix) == len("//") + 32


def test_requests_without_the_token_are_refused(ui):
    for path in ("/", "/api/recordings", f"/{'0' * 32}/api/recordings", ui.prefix[:-2] + "/"):
        assert ui.raw("GET", path).status == 403
    assert ui.raw("POST", "/api/recorder", device="host", kind="cpu").status == 403


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example:80"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8700", "Origin": "http://localhost:8700"}, 200),
    ],
)
def test_host_and_origin_are_checked(ui, headers, status):
    assert ui.raw("GET", "recordings", headers=headers).status == status


def test_the_page_has_a_strict_policy(ui):
    policy = ui.raw("GET", ui.prefix).getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "unsafe" not in policy


def stand_in_desktop(sonde):
    """Returns a function that waits for what the desktop is asked to open."""
    seen = sonde.folder / "seen"
    for name in ("xdg-open", "open"):
        sonde.write(f"bin/{name}", f'#!/bin/sh\necho "$@" >{seen}.new; mv {seen}.new {seen}\n')
        (sonde.folder / "bin" / name).chmod(0o755)
    sonde.env["PATH"] = f"{sonde.folder}/bin:{os.environ['PATH']}"

    def opened():
        wait_until(seen.exists)
        return pathlib.Path(seen.read_text().strip())

    return opened


def test_show_in_folder(sonde):
    opened = stand_in_desktop(sonde)
    with UiServer(sonde, "--no-browser", sonde.write("runs/a.folded", "main 1\n")) as ui:
        ui.json("POST", f"{FILE}/open/folder")
        assert opened() == sonde.folder / "runs"


def test_the_browser_gets_the_token_through_a_private_file(sonde):
    opened = stand_in_desktop(sonde)
    with UiServer(sonde) as ui:
        page = opened()
        assert ui.prefix not in str(page) and ui.address in page.read_text()
        assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert not page.exists()


def test_a_port_in_use_and_an_unreadable_file_are_explained(sonde, ui):
    assert "--port" in sonde.error("ui", "--no-browser", "--port", ui.port)
    assert "format" in sonde.error("ui", "--no-browser", sonde.write("b.bin", b"\x01\x02\x03"))


def test_wrong_requests_get_a_status_and_a_reason(ui):
    assert "ffff" in ui.get("recordings/ffff", status=404)["error"]
    assert ui.raw("GET", "nothing").status == 404
    assert ui.raw("PUT", "recordings").status == 405
    assert ui.raw("POST", f"{FILE}/query", b" " * (5 << 20)).status == 413


def test_import_rename_download_and_delete(sonde, ui):
    contents = game().bytes()
    entry = ui.json("POST", "recordings", contents, name="../odd name.data")
    path = f"recordings/{entry['id']}"
    assert ui.get(path)["views"] == ["summary", "timeline", "flame", "sql"]
    ui.json("PATCH", path, name="before ü")
    assert [each["name"] for each in ui.get("recordings")] == ["a.pftrace", "before ü"]
    assert ui.get(path).items() >= sonde.json("list")[0].items()
    assert ui.raw("GET", f"{path}/file").body == contents
    ui.json("DELETE", path)
    assert sonde.json("list") == []
    ui.get(path, status=404)


def test_an_unknown_upload_is_refused_and_a_named_file_is_never_deleted(sonde, ui):
    assert "format" in ui.json("POST", "recordings", b"\x01\x02\x03", status=422)["error"]
    assert sonde.json("list") == []
    assert ui.raw("DELETE", FILE).status == 404
    assert (sonde.folder / "a.pftrace").exists()


def test_figures_are_those_of_the_command_line(sonde, ui):
    expected = sonde.json("summary", "a.pftrace")
    for section in ui.get(f"{FILE}/summary"):
        for fact in (item for item in section["items"] if item["kind"] == "fact"):
            assert fact["value"] == expected[section["key"]][fact["key"]]
    assert (
        ui.raw("GET", f"{FILE}/folded").body.decode()
        == sonde.run("flame", "a.pftrace", "--folded").stdout
    )


def test_findings_and_frames_are_those_of_explain(sonde, ui):
    explained = sonde.json("explain", "a.pftrace")
    assert ui.get(f"{FILE}/findings") == explained
    listed = ui.get(f"{FILE}/frames")
    assert (len(listed["frames"]), listed["late"], listed["p50_ns"]) == (10, 1, 8 * MS)
    assert ui.get(f"{FILE}/frames", app="system_server")["frames"] == []
    (late,) = (frame["id"] for frame in listed["frames"] if frame["late"])
    assert late == explained["findings"][0]["frames"][0]["id"]
    budget = ui.get(f"{FILE}/findings", frame=late)["selection"]["budget"]
    assert sum(line["duration_ns"] for line in budget) == 48 * MS


def test_a_comparison_has_changes_and_a_differential_graph(ui):
    before, after = (ui.json("POST", "recordings", game(n).bytes())["id"] for n in (50, 400))
    rows = ui.get("comparison", before=before, after=after)["profile"]["measures"][0]["rows"]
    assert (sum(rows["baseline"]), sum(rows["weight"])) == (100 * MS, 450 * MS)
    ui.get("comparison", before=before, status=400)
    ui.get("comparison", before=before, after=after, per="week", status=400)

    several = ui.get("comparison", before=before, after=f"{after},{before}")
    rows = several["profile"]["measures"][0]["rows"]
    assert (sum(rows["baseline"]), sum(rows["weight"])) == (200 * MS, 550 * MS)


@pytest.mark.threads
def test_more_recordings_than_stay_open_are_served_at_once(ui):
    ids = [ui.json("POST", "recordings", game(update=n).bytes())["id"] for n in range(1, 21)]

    def samples(each):
        return sum(ui.get(f"recordings/{each}/profile")["measures"][0]["rows"]["samples"])

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert list(pool.map(samples, ids * 2)) == [50 + n for n in range(1, 21)] * 2


def query(ui, sql, **options):
    return ui.json("POST", f"{FILE}/query", sql.encode(), **options)


def test_sql_keeps_integers_exact(ui):
    page = query(ui, "select 9223372036854775807 big, 0.1 small, null none, 'ü' word")
    assert page["rows"] == [["9223372036854775807", "0.1", None, "ü"]]
    assert [column["numeric"] for column in page["columns"]] == [True, True, False, False]


def test_sql_is_paged_and_downloaded_without_running_again(ui):
    first = query(
        ui, f"create perfetto table t as {ENDLESS} select i from n limit 10001; select i from t"
    )
    assert (len(first["rows"]), first["more"]) == (5000, True)
    last = ui.get(f"{FILE}/query", offset=10000)
    assert (last["rows"], last["more"]) == ([["10001"]], False)
    assert ui.get(f"{FILE}/query", offset=5000)["rows"][0] == ["5001"]
    assert ui.raw("GET", f"{FILE}/query/csv").body.split() == [
        b"i",
        *(b"%d" % i for i in range(1, 10002)),
    ]
    ui.get(f"{FILE}/query", offset=15000, status=404)


def test_an_endless_result_gives_its_first_page(ui):
    assert query(ui, ENDLESS + "select i from n")["more"]


def test_sessions_are_apart_and_the_oldest_gives_way(ui):
    query(ui, "create perfetto table mine as select 1 a", session="one")
    assert "mine" in query(ui, "select * from mine", session="two")["error"]
    assert query(ui, "select * from mine", session="one")["rows"] == [["1"]]
    for other in range(8):
        assert "error" in query(ui, "select * from mine", session=other)


def test_sql_cannot_touch_files(sonde, ui):
    target = sonde.folder / "written.db"
    for sql in (
        f"attach '{target}' as a",
        f"vacuum into '{target}'",
        "select readfile('a.pftrace')",
    ):
        assert "error" in query(ui, sql)
    assert not target.exists()


@pytest.mark.threads
def test_a_slow_query_blocks_nothing_and_hanging_up_cancels_it(ui):
    slow = ui.send("POST", f"{FILE}/query", ENDLESS + "select count(*) from n", session="slow")
    assert ui.get(f"{FILE}/tracks")["duration"] == 1000 * MS
    assert query(ui, "select count(*) > 0 from slice", session="other")["rows"] == [["1"]]
    slow.close()
    assert query(ui, "select 2", session="slow")["rows"] == [["2"]]


@pytest.mark.threads
def test_the_server_stops_during_a_query(sonde):
    with UiServer(sonde, "--no-browser", sonde.write("a.data", game().bytes())) as ui:
        slow = ui.send("POST", f"{FILE}/query", ENDLESS + "select count(*) from n")
        assert {"slice", "utid"} <= set(ui.get(f"{FILE}/names", session="other"))
    slow.close()


@pytest.mark.parametrize(
    "order, said",
    [
        (dict(device="host", kind="nothing"), "no kind"),
        (dict(kind="cpu"), "no device"),
        (dict(device="host", kind="cpu", duration="soon"), "soon"),
        (dict(device="host", kind="heap"), "a command"),
        (dict(device="host", kind="trace", preset="frames"), "Android"),
        (dict(device="emulator-5554", kind="cpu", launch=1), "no app"),
    ],
)
def test_a_wrong_order_is_refused(ui, order, said):
    assert said in ui.json("POST", "recorder", status=400, **order)["error"]
    assert ui.get("recorder")["state"] == "idle"


def record(ui, **order):
    """The path of the new recording."""
    ui.json("POST", "recorder", **order)
    status = ui.recorder_when(lambda status: status["state"] != "running")
    assert (status["state"], status["failure"]) == ("done", "")
    return f"recordings/{status['result']}"


@host.linux_only
def test_this_machine_is_traced(sonde, ui):
    host.skip_if_forbidden(sonde, "record", "--host", "-b", "1mb", "-o", "probe", "--", "true")
    path = record(ui, device="host", kind="trace", preset="cpu", command="sleep 0.1")
    assert ui.get(path).items() >= dict(kind="trace", title="sleep 0.1").items()
    assert ui.get(f"{path}/tracks")["groups"][0]["name"] == "CPUs"


@pytest.mark.parametrize(
    "order, view",
    [(dict(kind="heap", duration="0.1"), "flame"), (dict(kind="java-heap"), "classes")],
)
def test_a_devices_heap_is_recorded(sonde, attach, order, view):
    device = attach()
    with UiServer(sonde, "--no-browser") as ui:
        path = record(ui, device=device.serial, app=DEBUGGABLE_APP, **order)
        assert view in ui.get(path)["views"]


def test_a_simulator_is_recorded_and_opens_in_instruments(sonde):
    mac = Mac(sonde)
    with UiServer(sonde, "--no-browser") as ui:
        path = record(ui, device=f"simulator:{PHONE}", kind="instruments", duration="0.1")
        assert "flame" in ui.get(path)["views"] and "instruments" in ui.get(path)["opens_in"]
        ui.json("POST", f"{path}/open/instruments")
        wait_until(lambda: mac.calls("open") + mac.calls("xdg-open"))
