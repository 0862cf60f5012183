"""Writes what `xctrace export` writes, and stands in for xcrun and DevToolsSecurity.

As a program it plays the tool named by its first argument. The folder in STAND_IN holds mac.json,
which says how to behave, and gets calls.jsonl.
"""

import json
import os
import pathlib
import signal
import subprocess
import sys
import time
from xml.sax.saxutils import quoteattr

LOAD_ADDRESS = 0x1_0240_0000


class Export:
    """`form` spells stacks as "frames", "tagged" (Xcode 26.4) or "addresses" (to 14.2)."""

    def __init__(
        self, form="frames", schema="time-profile", uuid="A0E2EAD5-4E82-3E1C-AC6C-1EDC646A6C4D"
    ):
        self.form, self.schema, self.uuid = form, schema, uuid
        self.ids, self.rows = {}, []

    def element(self, tag, key, body=lambda: "", **attributes):
        if (tag, key) in self.ids:
            return f'<{tag} ref="{self.ids[tag, key]}"/>'
        number = self.ids[tag, key] = len(self.ids) + 1
        text = "".join(
            f" {name.replace('_', '-')}={quoteattr(value)}" for name, value in attributes.items()
        )
        return f'<{tag} id="{number}"{text}>{body()}</{tag}>'

    def value(self, tag, value):
        return self.element(tag, value, lambda: value, fmt=str(value))

    def process(self):
        return self.element("process", 0, lambda: self.value("pid", 501), fmt="My App (beta) (501)")

    def frame(self, name, offset):
        address = hex(LOAD_ADDRESS + offset + 1)
        place = dict(name="Game", UUID=self.uuid, load_addr=hex(LOAD_ADDRESS), path="/Apps/Game")
        binary = lambda: self.element("binary", 0, **place)  # noqa: E731
        return self.element("frame", offset, binary, name=name or address, addr=address)

    def backtrace(self, stack):
        if self.form != "addresses":
            return self.element(
                "backtrace", stack, lambda: "".join(self.frame(*each) for each in stack)
            )
        numbers = [str(LOAD_ADDRESS + offset) for _, offset in stack] + ["0"]
        pieces = (numbers[0], " ".join(numbers[1:]))

        def body():
            return "".join(self.process() + self.value("text-addresses", each) for each in pieces)

        return self.element(
            "backtrace", stack, body, fmt=f"{stack[0][0]} ← ({len(stack) - 1} other frames)"
        )

    def sample(self, *stack, weight=1_000_000, thread=("Main Thread", 0x1A2), state="Running"):
        """`stack` is (name, offset) pairs, leaf first."""
        name, tid = thread
        label = f"{name} ({tid:#x})" if self.form == "tagged" else f"{name}  {tid:#x}"
        owner = lambda: self.value("tid", tid) + self.process()  # noqa: E731
        row = self.value("sample-time", 1_000_000 * (len(self.rows) + 1))
        row += self.element("thread", tid, owner, fmt=f"{label} (My App (beta), pid: 501)")
        row += self.process() + self.value("core", 3) + self.value("thread-state", state)
        row += self.value("cycle-weight" if self.schema == "cpu-profile" else "weight", weight)
        if not stack:
            row += "<sentinel/>"
        elif self.form == "tagged":
            row += self.element(
                "tagged-backtrace", stack, lambda: self.backtrace(stack) + self.value("uint64", 0)
            )
        else:
            row += self.backtrace(stack)
        self.rows.append(f"<row>{row}</row>\n")
        return self

    def text(self):
        schema = f'<schema name="{self.schema}"><col><mnemonic>time</mnemonic></col></schema>'
        body = f"<node xpath='//trace-toc[1]'>{schema}{''.join(self.rows)}</node>"
        return f'<?xml version="1.0"?>\n<trace-query-result>\n{body}</trace-query-result>\n'


TEMPLATES = {
    "Allocations": "os-log",
    "CPU Profiler": "cpu-profile",
    "Time Profiler": "time-profile",
}


def option(words, name):
    return words[words.index(name) + 1] if name in words else None


def launch(words, trace):
    """Runs the Mac's command, and notes its end as the table of contents will."""
    with open(option(words, "--target-stdout"), "wb") as output:
        child = subprocess.Popen(words[words.index("--") + 1 :], stdout=output)
    reason, limit = "Target app exited", option(words, "--time-limit")
    try:
        child.wait(limit and int(limit.removesuffix("ms")) / 1000)
    except (subprocess.TimeoutExpired, KeyboardInterrupt) as stop:
        reason = "User pressed Stop" if type(stop) is KeyboardInterrupt else "Time limit reached"
        child.kill()
    status = child.wait()
    end = f"exit({status})" if status >= 0 else signal.Signals(-status).name
    process = f'return-exit-status="{abs(status)}" pid="{child.pid}" termination-reason="{end}"'
    target = f'<target><process type="launched" {process}/></target>'
    (trace / "info").write_text(f"{target}<summary><end-reason>{reason}</end-reason></summary>")


def record(mac, words, folder):
    if mac.get("record") == "refuse":
        sys.exit("Cannot find process for provided pid")
    if mac.get("record") == "hang" and "--device" in words:
        signal.pause()
    trace = pathlib.Path(option(words, "--output"))
    trace.mkdir()
    try:
        print("Ctrl-C to stop the recording", flush=True)
        (folder / "recording").touch()
        if "--target-stdout" in words:
            launch(words, trace)
        while "--time-limit" not in words and "--target-stdout" not in words:
            time.sleep(0.05)
    except KeyboardInterrupt:
        pass
    (trace / "template").write_text(option(words, "--template"))
    if mac.get("record") == "errors":
        print("Run issues were detected (trace is still ready to be viewed):")
        print("* [Error] Failed to attach to target process")
        print("Recording failed with errors. Saving output file...")
        print("objc[7]: Class A is implemented in both B and C", file=sys.stderr)
    print(f"Output file saved as: {trace}")
    sys.exit(54 if "--launch" in words else 0)


def export(mac, words):
    template = pathlib.Path(option(words, "--input")) / "template"
    if mac.get("export") == "fail" or not template.exists():
        sys.exit("Export failed: Document Missing Template Error")
    schema = TEMPLATES[template.read_text()]
    if "--toc" in words:
        if mac.get("hangs"):
            schema += '"/><table schema="potential-hangs'
        info = "".join(path.read_text() for path in template.parent.glob("info"))
        tables = f'<data><table schema="{schema}"/></data>'
        print(f"<trace-toc><run><info>{info}</info>{tables}</run></trace-toc>")
        return
    if "potential-hangs" in option(words, "--xpath"):
        row = "<start-time>0</start-time><duration>5</duration><hang-type>Hang</hang-type>"
        node = f'<node><schema name="potential-hangs"/><row>{row}</row></node>'
        text = f"<trace-query-result>{node}</trace-query-result>"
        pathlib.Path(option(words, "--output")).write_text(text)
        return
    table = Export("tagged", schema)
    if f'@schema="{schema}"' in option(words, "--xpath") and mac.get("export") != "empty":
        table.sample(("draw", 0x10), ("main", 0x20))
    pathlib.Path(option(words, "--output")).write_text(table.text(), encoding="utf-8")


def main(words):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    folder = pathlib.Path(os.environ["STAND_IN"])
    mac = json.loads((folder / "mac.json").read_text())
    with open(folder / "calls.jsonl", "a") as log:
        print(json.dumps(words), file=log)
    command = " ".join(words)
    if words[0] == "DevToolsSecurity":
        print(f"Developer mode is currently {mac.get('developer_mode', 'enabled')}.")
    elif command.startswith("xcrun simctl list devices"):
        print(mac.get("listing") or json.dumps({"devices": mac["devices"]}))
    elif command.endswith("launchctl list"):
        print("PID\tStatus\tLabel\n-\t0\tUIKitApplication:com.example.idle[1a][rb-legacy]")
        print("77\t0\tUIKitApplication:com.example.app.widget[2b]")
        print("501\t0\tUIKitApplication:com.example.app[3c]")
    elif command == "xcrun xctrace list templates":
        print("== Standard Templates ==", *TEMPLATES, "", "== User Templates ==", sep="\n")
    elif command.startswith("xcrun xctrace record"):
        record(mac, words, folder)
    elif command.startswith("xcrun xctrace export"):
        export(mac, words)
    elif words[0] == "xcrun":
        sys.exit(f"unknown command: {command}")


if __name__ == "__main__":
    main(sys.argv[1:])
