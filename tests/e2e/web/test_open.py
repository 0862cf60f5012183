"""`sonde open`, with a client in the place of Perfetto UI."""

import contextlib
import http.client
import socket
import urllib.parse
import zipfile

import pytest
from support.android_device import recordings
from support.perf_builder import PerfData

TRACE = recordings.kernel_events("app", {"sched_switch"}, {"gfx"}, False) * 3000


@contextlib.contextmanager
def serving(sonde, *options, name=None):
    path = name or sonde.write("my <trace>.pftrace", TRACE)
    with sonde.start("open", path, "--no-browser", *options) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def request(url, method="GET", **headers):
    parts = urllib.parse.urlsplit(url)
    assert parts.hostname == "127.0.0.1"
    with contextlib.closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        connection.request(method, parts.path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def test_serves_only_the_part_that_is_named(sonde):
    with zipfile.ZipFile(sonde.folder / "a.zip", "w") as archive:
        archive.writestr("other", TRACE * 2)
        archive.writestr("FS/b.pftrace", TRACE)
    with serving(sonde, "--port", "0", name="a.zip#b.pftrace") as (_, page):
        assert request(page + "b.pftrace")[2] == TRACE


@pytest.mark.parametrize("kind", [81, 83])
@pytest.mark.parametrize("form", [PerfData.to_bytes, PerfData.to_pipe])
def test_compressed_samples_are_served_plain(sonde, kind, form):
    data = PerfData()
    data.comm(10, "app")
    data.symbols("/opt/test/app", {"main": (0, 0x100)})
    first = data.records.pop(0)
    for address in range(0x1000, 0x1010):
        data.sample(10, [address])
    samples = data.records
    data.records = [first, *samples]
    plain = form(data)
    data.records = samples
    data.compress(kind, piece=37)
    data.records.insert(0, first)
    with serving(sonde, "--port", "0", name=sonde.write("perf.data", form(data))) as (_, page):
        assert request(page + "perf.data")[2] == plain


def test_serves_that_one_file_until_it_is_fetched(sonde):
    with serving(sonde, "--port", "0") as (process, page):
        file = page + "my__trace_.pftrace"
        assert b'"my__trace_.pftrace"' in request(page)[2]
        for without_token in ("/", "/status", "/my__trace_.pftrace"):
            assert request(urllib.parse.urljoin(page, without_token))[0] == 403
        assert request(page + "other")[0] == 404
        assert request(file, "POST")[0] == 405
        assert request(file, Host="example.com")[0] == 403
        assert request(file, Origin="https://example.com")[0] == 403
        assert request(file, "OPTIONS")[0] == 204
        assert request(file, "HEAD")[1]["Content-Length"] == str(len(TRACE))

        status, headers, body = request(file, Origin="https://ui.perfetto.dev")
        assert (status, body) == (200, TRACE)
        assert headers["Access-Control-Allow-Origin"] == "https://ui.perfetto.dev"
        assert headers["Cache-Control"] == "no-store"
        assert process.wait(60) == 0


def test_the_uis_own_port_needs_no_page_and_may_be_taken(sonde):
    with serving(sonde) as (first, link), serving(sonde) as (second, page):
        assert page.startswith("http://127.0.0.1:") and ":9001/" not in page
        if not link.startswith("https:"):
            pytest.skip("another program has port 9001")
        ui, _, file = link.partition("?url=")
        assert ui == "https://ui.perfetto.dev/#!/" and file.startswith("http://127.0.0.1:9001/")
        assert request(file)[2] == TRACE


def test_gives_up_when_nobody_comes(sonde):
    options = ("--no-browser", "--port", "0", "--timeout", "50ms")
    assert "did not fetch" in sonde.error("open", sonde.write("t", TRACE), *options)


def test_refusals(sonde):
    assert "empty" in sonde.error("open", sonde.write("empty", ""), "--no-browser")
    command = ("open", sonde.write("t", TRACE), "--no-browser")
    assert "not an address" in sonde.error(*command, "--ui", "http://a\r\nX: y", status=2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "listening" in sonde.error(*command, "--port", taken.getsockname()[1])


def test_warns_of_a_file_that_is_no_recording(sonde):
    options = ("--no-browser", "--port", "0", "--timeout", "1ms")
    assert "no recording" in sonde.error("open", sonde.write("main.c", "int main;\n"), *options)
    assert "no recording" not in sonde.error("open", sonde.write("trace", TRACE), *options)
