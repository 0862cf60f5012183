"""Runs a private adb server with stand-in devices until standard input closes or SIGTERM arrives.

Prints one line of JSON once they are attached: {"env": {...}, "serials": [...]}. A program run
with those variables added to its environment sees these devices and no others.
"""

import argparse
import contextlib
import json
import signal
import sys
import tempfile
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[2])
from support.android_device import AdbServer, Device  # noqa: E402


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--api", type=int, action="append", help="one device each; default 35")
    parser.add_argument("--root", action="store_true", help="a userdebug build with adbd as root")
    parser.add_argument("--trace", type=Path, help="a file for perfetto to give as its recording")
    parser.add_argument("--profile", type=Path, help="a file for simpleperf to give likewise")
    args = parser.parse_args()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with contextlib.ExitStack() as stack, contextlib.suppress(KeyboardInterrupt):
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        adb = stack.enter_context(AdbServer(folder))
        serials = []
        for index, api in enumerate(args.api or [35]):
            device = Device(adb, folder / f"device{index}", api=api, root=args.root)
            device.replay(trace=args.trace, profile=args.profile)
            serials.append(stack.enter_context(device).serial)
        print(json.dumps({"env": adb.env, "serials": serials}), flush=True)
        sys.stdin.read()


main()
