"""The device: its files, properties, apps and faults.

Commands run in Android's own shell and tools (mksh and toybox), so quoting and process handling are
really exercised. /data/ and /system/ in a command are moved under the device's folder, and PATH
holds only the programs that the device would have. That is a convenience and no sandbox: the shell
runs as the user who started the device.
"""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from ..heap_builder import leaking_app
from ..method_traces import one_call
from ..waiting import wait_until
from . import services
from .adb_server import AdbServer
from .apk import write_apk
from .transport import Link, Stream

DEBUGGABLE_APP = "com.example.app"
PROFILEABLE_APP = "com.example.profileable"
RELEASE_APP = "com.example.release"
STOPPED_APP = "com.example.stopped"

HERE = Path(__file__).resolve().parent
RELEASES = {21: 5, 22: 5, 23: 6, 24: 7, 25: 7, 26: 8, 27: 8, 28: 9, 29: 10, 30: 11, 31: 12, 32: 12}
CATEGORIES = (
    "gfx input view webview wm am sm audio video camera hal res dalvik power pm ss database "
    "network aidl sched irq freq idle disk sync memreclaim binder_driver binder_lock"
)
# Programs of toybox and of toolbox.sh, with the API level at which Android gained each.
TOYBOX = dict.fromkeys("cat chmod cmp cp grep kill ls mkdir mv rm sleep".split(), 0) | {
    "env": 23,
    "od": 23,
    "printf": 23,
    "stat": 23,
    "tail": 23,
}
TOOLBOX = dict.fromkeys(
    "am atrace df dumpsys getprop id input monkey pm ps run-as setprop settings wm".split(), 0
) | {
    "pidof": 23,
    "cmd": 24,
    "simpleperf_app_runner": 29,
}
RECORDERS = {"perfetto": 28, "simpleperf": 29}
BOOT_TRACE = (
    "setprop persist.debug.perfetto.boottrace ''; setprop init.svc.perfetto_trace_on_boot running;"
    "(cat /data/misc/perfetto-configs/boottrace.pbtxt | perfetto --txt -c -"
    " -o /data/misc/perfetto-traces/boottrace.perfetto-trace;"
    "setprop init.svc.perfetto_trace_on_boot stopped) >/dev/null 2>&1 &"
)


class Device:
    """Attached while used as a context manager.

    `steps` lists what the host asked for. `add_fault` takes: no_pmu, service_error, silent_start,
    never_ends, full_before_start, full_while_recording, short_pull, idle_heap, heap_overrun,
    no_slices, no_samples, lost_samples, ftrace_in_use, traced_stays_off, launch_crashes,
    launch_refused, mute_app_runner, size_limit, link_dropped_at_boot, never_boots, asleep,
    hot, swipe_lock, pin_lock, settings_refused, install_cuts_link, split_refused, compile_fails,
    slow_exec. With outlasts_launch, a trace's time starts only once its app runs.
    """

    def __init__(
        self,
        adb: AdbServer,
        folder: Path,
        api: int = 35,
        abi: str = "arm64-v8a",
        root: bool = False,
        emulator: bool = False,
        authorised: bool = True,
    ) -> None:
        self.api = api
        self.steps: list[str] = []
        self._adb = adb
        self._folder = folder
        self._authorised = authorised
        self._hooks: list[tuple[str | int, Callable[[], object] | None]] = []
        self._links: list[Link] = []
        self._groups: list[int] = []
        self._plugged = self._may_unlink_traces = True
        for name in "bin props faults seen processes data/local/tmp system/bin".split():
            (folder / name).mkdir(parents=True)
        self._install_programs()
        (self._folder / "heap.hprof").write_bytes(leaking_app())
        (self._folder / "methods.trace").write_bytes(one_call())
        self._set_up_system(abi, root, emulator)
        if api == 28 and not root:
            self.forbid_unlinking_traces()
        self.install("android", "non_profileable")
        self.install(DEBUGGABLE_APP, "debuggable", pid=4321)
        self.install(PROFILEABLE_APP, "profileable", pid=4400)
        self.install(RELEASE_APP, "non_profileable", pid=4500)
        self.install(STOPPED_APP, "debuggable")

    def __enter__(self) -> "Device":
        self._clean_properties = self._properties()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.serial = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()
        self.plug()
        return self

    def __exit__(self, *_: object) -> None:
        self._adb.run("disconnect", self.serial)
        self.unplug()
        with self._listener, contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._kill_everything()

    # Setting a scene

    def install(self, package: str, kind: str, pid: int | None = None, user: int = 0) -> None:
        folder = self._folder / "apps" / package
        (folder / "users").mkdir(parents=True, exist_ok=True)
        (folder / "users" / str(user)).touch()
        (folder / "type").write_text(f"{kind}\n")
        (folder / "filter").write_text("speed-profile\n")
        write_apk(self.path(f"/data/app/{package}/base.apk"), package, "store")
        self.set_launcher_activities(package, ".Main$Launcher")
        if pid:
            self.start_process(package, pid, user)

    def replay_build(self, build: str, trace: bytes) -> None:
        """Makes perfetto give this trace from the moment that the build is installed."""
        (self._folder / f"{build}.build").write_bytes(trace)

    def set_launcher_activities(self, package: str, *names: str) -> None:
        (self._folder / "apps" / package / "activities").write_text("\n".join([*names, ""]))

    def start_process(self, name: str, pid: int, user: int = 0) -> None:
        """An app that has had a ":remote" process starts one whenever it is launched."""
        (self._folder / "processes" / name).mkdir(exist_ok=True)
        (self._folder / "processes" / name / str(pid)).write_text(f"{user}\n")

    def end_process(self, name: str, pid: int, reason: str = "") -> None:
        """`reason` is as `dumpsys activity exit-info` words it: "6 (ANR)"."""
        (self._folder / "processes" / name / str(pid)).unlink()
        if reason:
            with open(self._folder / "exit-info", "a") as history:
                history.write(
                    f"  timestamp=2026-01-01 10:00:00.000 pid={pid} realUid=10057 user=0\n"
                )
                history.write(f"  process={name} reason={reason} subreason=0 (UNKNOWN) status=0\n")

    def add_user(self, user: int, is_current: bool = False) -> None:
        """One more beside user 0. A work profile is never the current user."""
        self.set_property("users", f"0 {user}")
        self.set_property("current_user", user if is_current else 0)
        self.install("android", "non_profileable", user=user)

    def forbid_unlinking_traces(self) -> None:
        """As the policy of Android 9 does, and that of early Android 10."""
        (self._folder / "bin" / "rm").unlink()
        (self._folder / "bin" / "rm").symlink_to(HERE / "toolbox.sh")
        self._may_unlink_traces = False

    def set_property(self, name: str, value: object) -> None:
        (self._folder / "props" / name).write_text(f"{value}\n")

    def add_fault(self, name: str) -> None:
        (self._folder / "faults" / name).touch()

    def remove_fault(self, name: str) -> None:
        (self._folder / "faults" / name).unlink()

    def remove_category(self, name: str) -> None:
        self.set_property("categories", " ".join(c for c in CATEGORIES.split() if c != name))

    def remove_events(self, *names: str) -> None:
        self.set_property("lacking_events", " ".join(names))

    def replay(self, trace: Path | None = None, profile: Path | None = None) -> None:
        """Makes the recorders give these files instead of their small invented recordings."""
        for name, source in (("perfetto", trace), ("simpleperf", profile)):
            if source:
                shutil.copyfile(source, self._folder / f"{name}.replay")

    def before(self, step: str | int, action: Callable[[], object] | None) -> None:
        """Acts once, before the step that matches a pattern or has an index. None hangs it."""
        self._hooks.append((step, action))

    def unplug(self) -> None:
        self._plugged = False
        for link in self._links:
            link.drop()

    def plug(self) -> None:
        self._adb.run("disconnect", self.serial)
        self._plugged = True
        wanted = "device" if self._authorised else "unauthorized"
        attempt: threading.Thread | None = None

        # `adb connect` itself waits ten seconds for a device that does not authorise. And it does
        # nothing while the server still holds the old connection, so it may need repeating.
        def is_connected() -> bool:
            nonlocal attempt
            has_ended = not (attempt and attempt.is_alive())
            state = self._adb.state(self.serial)
            if state != wanted and has_ended:
                words = ("connect", self.serial)
                attempt = threading.Thread(target=self._adb.run, args=words, daemon=True)
                attempt.start()
            return state == wanted

        wait_until(is_connected, f"the device to be {wanted}")

    @staticmethod
    def write_recorder(name: str, path: Path) -> Path:
        """Writes a perfetto or simpleperf that runs on any stand-in, for a test to have pushed."""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"#!{os.path.realpath(sys.executable)} -IS\nimport sys\n"
            f"sys.path.insert(0, {str(HERE.parents[1])!r})\n"
            f"from support.android_device import {name}, state\n"
            f"state.linger_in_exec()\nsys.exit({name}.main())\n"
        )
        path.chmod(0o755)
        return path

    # Looking at the result

    def seen(self, name: str) -> bytes:
        """What was last given: perfetto.config, perfetto.args, simpleperf.args or activity."""
        return (self._folder / "seen" / name).read_bytes()

    def app_state(self, package: str) -> tuple[dict[str, bytes], str]:
        """Its APKs, and how it is compiled."""
        apks = {apk.name: apk.read_bytes() for apk in self.path(f"/data/app/{package}").iterdir()}
        return apks, (self._folder / "apps" / package / "filter").read_text().strip()

    def is_recording(self) -> bool:
        return (self._folder / "seen" / "recording").exists()

    def leftovers(self) -> list[str]:
        """Files, changed properties and running recorders that were not there at first.
        Where a trace cannot be unlinked, one empty file does not count."""
        folders = ("local/tmp", "misc/perfetto-traces", "misc/perfetto-configs")
        paths = [path for name in folders for path in self.path(f"/data/{name}").glob("*")]
        emptied = [path for path in paths if path.suffix == ".pftrace" and not path.stat().st_size]
        if emptied and not self._may_unlink_traces:
            paths.remove(emptied[0])
        found = [f"/{path.relative_to(self._folder)}" for path in paths]
        changed = self._properties().items() ^ self._clean_properties.items()
        found += [f"{name}={value}" for name, value in changed]
        processes = subprocess.run(["ps", "-Awwo", "args"], capture_output=True, text=True).stdout
        found += [line for line in processes.splitlines() if f"-o {self._folder}/" in line]
        return sorted(found)

    # For the services

    def path(self, on_device: str) -> Path:
        return self._folder / on_device.lstrip("/")

    def has_fault(self, name: str) -> bool:
        return (self._folder / "faults" / name).exists()

    def as_seen_on_device(self, output: bytes) -> bytes:
        return output.replace(bytes(self._folder), b"")

    def spawn(self, command: str, **pipes: int) -> subprocess.Popen:
        moved = re.sub(r"(?<![\w/])(?=/data/|/system/)", lambda _: str(self._folder), command)
        process = subprocess.Popen(
            [self._folder / "bin" / "sh", "-c", moved],
            env={
                "PATH": str(self._folder / "bin"),
                "DEVICE": str(self._folder),
                "TIME_STYLE": "long-iso",
            },
            cwd=self._folder,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            **pipes,
        )
        self._groups.append(process.pid)
        return process

    def step(self, text: str, stream: Stream) -> None:
        index = len(self.steps)
        self.steps.append(text)
        for hook in list(self._hooks):
            when, action = hook
            if when == index or (isinstance(when, str) and re.search(when, text)):
                self._hooks.remove(hook)
                (action or stream.closed.wait)()
        if stream.closed.is_set() or not self._plugged:
            raise EOFError

    def _install_programs(self) -> None:
        programs = self._folder / "bin"
        (programs / "sh").symlink_to(shutil.which("mksh") or "/bin/sh")
        self.path("/system/bin/sh").symlink_to(programs / "sh")
        for name, since in (TOYBOX | TOOLBOX | RECORDERS).items():
            if self.api < since:
                continue
            if name in RECORDERS:
                target = self.write_recorder(name, self.path(f"/system/bin/{name}"))
            elif name in TOOLBOX:
                target = HERE / "toolbox.sh"
            else:
                # macOS has no toybox.
                target = shutil.which("toybox" if sys.platform == "linux" else name)
            (programs / name).symlink_to(target)

    def _set_up_system(self, abi: str, root: bool, emulator: bool) -> None:
        properties = {
            "ro.build.version.sdk": self.api,
            "ro.build.version.release": RELEASES.get(self.api, self.api - 20),
            "ro.product.cpu.abi": abi,
            "ro.product.model": f"Stand-in {self.api}",
            "ro.debuggable": int(root),
            "ro.kernel.qemu": 1 if emulator else "",
            "service.adb.root": 1 if root else "",
            "security.perf_harden": 1,
            "categories": CATEGORIES,
            "users": 0,
            "settings.screen_off_timeout": 30000,
            "current_user": 0,
            "free_kb": 40_000_000,
        }
        if self.api >= 30:
            properties |= {"persist.traced.enable": 1, "init.svc.traced": "running"}
            properties["init.svc.traced_probes"] = "running"
            self.path("/data/misc/perfetto-traces").mkdir(parents=True)
        if self.api >= 31:
            self.path("/data/misc/perfetto-configs").mkdir()
        for name, value in properties.items():
            self.set_property(name, value)
        if emulator:
            self.add_fault("no_pmu")

    def _properties(self) -> dict[str, str]:
        """Those that a host can set; the system changes the others by itself."""
        paths = (self._folder / "props").iterdir()
        settable = ("persist.", "security.", "debug.perf", "settings.")
        values = {p.name: p.read_text().strip() for p in paths if p.name.startswith(settable)}
        return {name: value for name, value in values.items() if value}

    def _accept(self) -> None:
        features = "shell_v2" if self.api >= 24 else ""
        banner = f"device::ro.product.model=Stand_in_{self.api};features={features}".encode()
        with contextlib.suppress(OSError):
            while True:
                connection = self._listener.accept()[0]
                if self._plugged:
                    greeting = banner if self._authorised else None
                    self._links.append(Link(connection, greeting, self._serve))
                else:
                    connection.close()

    def _serve(self, service: str, stream: Stream) -> None:
        name, _, command = service.partition(":")
        if name == "sync":
            return services.sync(self, stream)
        self.step(f"{name.partition(',')[0]} {command}".strip(), stream)
        if name.startswith("shell"):
            (services.shell_v2 if ",v2" in name else services.shell_v1)(self, command, stream)
        elif name == "exec":
            services.exec_out(self, command, stream)
        elif name == "reboot":
            self._reboot()

    def _reboot(self) -> None:
        self.unplug()
        self._kill_everything()
        if self.api >= 33 and self._properties().get("persist.debug.perfetto.boottrace") == "1":
            with self.spawn(BOOT_TRACE, stdin=subprocess.DEVNULL):
                pass
        if self.has_fault("link_dropped_at_boot"):
            # adb gives up on a network link that stays down for as long as a boot takes.
            self._adb.run("disconnect", self.serial)
            self._plugged = True
        elif not self.has_fault("never_boots"):
            self.plug()

    def _kill_everything(self) -> None:
        """Ends the process groups that this device started and that still run its programs."""
        listing = subprocess.run(["ps", "-Awwo", "pgid=,args="], capture_output=True, text=True)
        for line in listing.stdout.splitlines():
            group = int(line.split()[0])
            if group in self._groups and str(self._folder) in line:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(group, signal.SIGKILL)
