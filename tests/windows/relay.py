"""The Linux end of bridge.c: runs a program as its Windows build would behave."""

import os
import re
import socket
import subprocess
import sys
import threading

DRIVES = os.fsencode(os.environ["WINEPREFIX"]) + b"/dosdevices/"


def linux_argument(word):
    """Paths are whole arguments, or follow an option's equals sign."""
    if path := re.fullmatch(rb"(--[\w-]+=|)(?:\\\\\?\\)?([A-Za-z]:)(.*)", word):
        return path[1] + DRIVES + path[2].lower() + path[3].replace(b"\\", b"/")
    is_mixed_path = word.startswith(b".\\") or re.fullmatch(rb"(--[\w-]+=)?[\w./\\-]+", word)
    return word.replace(b"\\", b"/") if is_mixed_path else word


def read_arguments(control):
    received = b""
    while len(words := received.split(b"\0")) < 2 or len(words) < int(words[0]) + 2:
        received += control.recv(65536) or sys.exit()
    return [linux_argument(word) for word in words[1:-1]]


def copy(source, target, is_text):
    with target:
        while data := source.read1():
            target.sendall(data.replace(b"\n", b"\r\n") if is_text else data)


def kill_with_bridge(control, process):
    try:
        control.recv(1)
    finally:
        process.kill()


def main():
    bridge = ("127.0.0.1", int(sys.argv[1]))
    stdin, stdout, stderr, control = (socket.create_connection(bridge) for _ in range(4))
    path, *arguments = read_arguments(control)
    name = os.fsdecode(re.split(rb"[/\\]", path)[-1]).removesuffix(".exe")
    process = subprocess.Popen(
        [os.environ.get(f"BRIDGE_{name}", name), *arguments],
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, "PATH": os.environ["BRIDGE_PATH"]},
    )
    threading.Thread(target=kill_with_bridge, args=(control, process), daemon=True).start()
    # On Windows, lines end in CR LF, but for the output of `adb exec-out`.
    errors = threading.Thread(target=copy, args=(process.stderr, stderr, True))
    errors.start()
    copy(process.stdout, stdout, b"exec-out" not in arguments)
    errors.join()
    control.sendall(bytes([process.wait() % 256]))


main()
