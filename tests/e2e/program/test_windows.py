"""What is particular to sonde.exe. scripts/check-windows runs these under Wine."""

import contextlib
import hashlib
import http.server
import os
import pty
import select
import shutil
import ssl
import struct
import subprocess
import threading
import tty

import pytest
from conftest import PROGRAM, ROOT
from support.android_device import DEBUGGABLE_APP
from support.waiting import PATIENCE_SECONDS

pytest_plugins = ["support.android_fixtures"]
pytestmark = pytest.mark.skipif(PROGRAM.parent.name != "windows", reason="it tests sonde.exe")

STACKS = "main;größe;中文 3\n"
SAMPLES = "select count(*) as n from stack_profile_frame"
BRIDGES = ROOT / "build/windows/sonde/bridges"


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


def test_names_may_be_in_any_script_with_a_drive_and_backslashes(sonde):
    path = sonde.write("Größe 中文/🙂.folded", STACKS)
    sonde.env["SONDE_HOME"] = on_windows(sonde.folder / "Zuhause ü")
    assert sonde.query(on_windows(path), "select 'é中🙂' as text") == [("é中🙂",)]
    sonde.run("import", "Größe 中文\\🙂.folded", "--name", "名前")
    (entry,) = sonde.json("list")
    assert (entry["name"], entry["target"]) == ("名前", "🙂.folded")
    assert sonde.query("名前", SAMPLES) == [(3,)]
    sonde.run("rm", "名前")
    assert list((sonde.folder / "Zuhause ü/traces").iterdir()) == []


@pytest.mark.parametrize("output", ["out.sonde", "out.sqlite", "out.folded"])
def test_a_path_may_be_long(sonde, output):
    folder = "/".join(["a long name " * 8 + "x"] * 4)
    path = sonde.write(f"{folder}/in.folded", STACKS)
    sonde.run("export", on_windows(path), "-o", on_windows(path.with_name(output)))
    assert sorted(os.listdir(path.parent)) == ["in.folded", output]
    assert path.with_name(output).stat().st_size > 0


def test_wildcards_are_expanded_in_files_and_nowhere_else(sonde):
    for name in ("runs/a/1.folded", "runs/b/2.FOLDED", "runs/b/.3.folded", "runs/b/4.foldedx"):
        sonde.write(name, STACKS)
    sonde.run("import", "runs\\*\\*.folded", "--name", "*")
    entries = sorted((entry["target"], entry["name"]) for entry in sonde.json("list"))
    assert entries == [("1.folded", "*"), ("2.FOLDED", "*")]
    assert sonde.query("runs/?/1.*", "select 2*3 as n") == [(6,)]
    sonde.run("diff", "runs/a/*", "--vs", "runs/b/2*")
    assert "none*: no such file" in sonde.error("summary", "none*")


def test_standard_streams_are_binary(sonde):
    sonde.write("in.folded", STACKS + "".join(f"f{n} {n}\n" for n in range(1, 300)))
    sonde.run("export", "in.folded", "--to", "pprof", "-o", "file")
    piped = sonde.run("export", "in.folded", "--to", "pprof", "-o", "-").stdout
    piped = piped.encode(errors="surrogateescape")
    assert piped == (sonde.folder / "file").read_bytes()
    assert sonde.json("query", "-", SAMPLES, stdin=piped) == [{"n": 302}]


def test_utf16_from_powershell_is_read(sonde):
    text = "main;" + "x" * 4090 + "🙂 3\r\n"
    for encoding in ("utf-16-le", "utf-16-be"):
        path = sonde.write("in.folded", ("\ufeff" + text).encode(encoding))
        names = sonde.query(path, "select name from stack_profile_frame order by 1")
        assert names == [("main",), ("x" * 4090 + "🙂",)]


def test_the_library_is_in_the_usual_folder(sonde):
    del sonde.env["SONDE_HOME"]
    name = f"usual-{os.getpid()}"
    sonde.run("import", sonde.write("in.folded", STACKS), "--name", name)
    stored = "drive_c/users/*/AppData/Local/sonde/traces/*/meta.json"
    assert any(name in meta.read_text() for meta in (ROOT / "build/windows/prefix").glob(stored))
    sonde.run("rm", name)


def test_adb_is_found_in_the_sdk(sonde, attach):
    device = attach(api=31)
    tools = sonde.folder / "S D K/platform-tools"
    tools.mkdir(parents=True)
    shutil.copy(BRIDGES / "adb.exe", tools)
    del sonde.env["ADB"]
    sonde.env["WINEPATH"] = on_windows(sonde.folder)
    assert "adb was not found" in sonde.error("record", "-a", DEBUGGABLE_APP)
    listed = sonde.json("devices", env={"ANDROID_HOME": on_windows(tools.parent)})
    assert device.serial in str(listed)


def test_the_shell_reads_and_writes_a_console(sonde):
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    arguments = [sonde.program, "query", sonde.write("in.folded", STACKS)]
    process = subprocess.Popen(arguments, stdin=theirs, stdout=theirs, stderr=theirs, env=sonde.env)
    screen = b""

    def await_text(text):
        nonlocal screen
        while text.encode() not in screen:
            assert select.select([ours], [], [], PATIENCE_SECONDS)[0], screen
            screen += os.read(ours, 4096)

    try:
        await_text("sonde>")
        os.write(ours, "select upper('größe') || (6 * 7) as answer;\r".encode())
        await_text("GRößE42")
        os.write(ours, b".quit\r")
        assert process.wait(PATIENCE_SECONDS) == 0
    finally:
        process.kill()


def openssl(folder, *words):
    subprocess.run(["openssl", *words], cwd=folder, check=True, capture_output=True)


@contextlib.contextmanager
def trusted_by_wine(certificate):
    """Puts an authority among the roots of the tests' own Wine prefix."""
    der = ssl.PEM_cert_to_DER_cert(certificate.read_text())
    digest = hashlib.sha1(der).digest()
    blob = b"".join(struct.pack("<III", n, 1, len(v)) + v for n, v in ((3, digest), (32, der)))
    key = rf"HKLM\Software\Microsoft\SystemCertificates\Root\Certificates\{digest.hex().upper()}"
    reg = [ROOT / "tests/windows/wine", "reg"]
    options = dict(check=True, capture_output=True)
    subprocess.run(
        [*reg, "add", key, "/v", "Blob", "/t", "REG_BINARY", "/d", blob.hex()], **options
    )
    try:
        yield
    finally:
        subprocess.run([*reg, "delete", key, "/f"], **options)


def upload_over_tls(sonde, certified_name, **env):
    """Whether a request reached a server on localhost whose certificate is for that name."""
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out server.pem -subj /CN=server"
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext"
    openssl(sonde.folder, *request.split(), *signed.split(), f"subjectAltName=DNS:{certified_name}")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sonde.folder / "server.pem", sonde.folder / "key.pem")
    tokens = []

    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            tokens.append(self.headers["Authorization"])
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(403)

    with http.server.HTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"SONDE_TREND_TOKEN": "t" * 16, "no_proxy": "*", "CURL_CA_BUNDLE": "", **env}
        address = f"https://localhost:{server.server_port}"
        said = sonde.run("trend", "check", "--server", address, status=(1, 2), env=env).stderr
        server.shutdown()
    assert tokens or "certificate" in said, said
    return bool(tokens)


def test_only_a_trusted_server_of_the_right_name_is_sent_anything(sonde):
    authority = "req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.pem -subj /CN=tests"
    openssl(sonde.folder, *authority.split())
    assert not upload_over_tls(sonde, "localhost")
    assert upload_over_tls(sonde, "localhost", CURL_CA_BUNDLE="ca.pem")
    assert not upload_over_tls(sonde, "other.invalid", CURL_CA_BUNDLE="ca.pem")
    with trusted_by_wine(sonde.folder / "ca.pem"):
        assert upload_over_tls(sonde, "localhost")
        assert not upload_over_tls(sonde, "other.invalid")


def test_what_is_missing_says_so(sonde):
    assert "without PostgreSQL" in sonde.error("trend", "show", "--db", "postgresql://127.0.0.1:1/")
    assert "needs Linux" in sonde.error("cpu", "--", "cmd")
