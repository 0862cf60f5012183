"""Reads the manual's command lines, and makes the files that they name."""

import dataclasses
import pathlib
import re
import shlex

from . import view_recordings
from .heap_builder import SECOND, HeapTrace, leaking_app
from .phone import APP, PACKAGE, Phone
from .protobuf import decode, message

FENCED = re.compile(r"^ *```.*?\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^\s*(?:[$-] |(?:- )?run: |sudo )?|[|&;] )(?:build/)?sonde (.*)")
CONFIG = b'buffers { size_kb: 1024 } data_sources { config { name: "linux.ftrace" } }'


@dataclasses.dataclass
class Example:
    words: list
    is_whole: bool  # Prose may name only a command and an option.

    def __str__(self):
        return f"sonde {shlex.join(self.words)}"


def split(text):
    """The words up to a comment, a pipe or a redirection."""
    lexer = shlex.shlex(text, posix=True, punctuation_chars="|&;<>")
    lexer.whitespace_split = True
    words = []
    for word in lexer:
        if word and not word.strip("|&;<>"):
            break
        words.append(word)
    return words


def in_block(block):
    lines = iter(block.replace("\\\n", " ").splitlines())
    for line in lines:
        if found := COMMAND.search(line):
            text = found[1].replace("$(git rev-parse HEAD)", "1a2b3c")
            while text.count('"') % 2:
                text += "\n" + next(lines)
            yield Example(split(text), True)


def in_prose(prose):
    for span in re.finditer(r"`([^`]+)`", prose):
        if span[1].startswith(("sonde ", "sonde\n")):
            # The last cell of a table that translates other tools' commands.
            row = prose[prose.rfind("\n", 0, span.start()) + 1 : span.start()]
            is_whole = bool(re.fullmatch(r"\| [^|]+ \| [^|]*", row)) and "| Before |" in prose
            yield Example(split(span[1][len("sonde ") :].replace("\\|", "|")), is_whole)


def examples(page):
    for index, part in enumerate(FENCED.split(page)):
        yield from (in_block if index % 2 else in_prose)(part)


def system_trace():
    phone = Phone()
    phone.launch(0, 1500, "cold")
    phone.good_frames(at=2000)
    phone.frame(3000, 123456, ui=40)
    phone.trace.sample(4010 * view_recordings.MS, APP, ["main", "bind_row"])
    return phone.trace.bytes()


def two_machines():
    """The same trace twice, the second time from the machine 7."""
    host = system_trace()
    return host + message({1: [packet + message({98: 7}) for packet in decode(host)[1]]})


def heaps():
    trace = HeapTrace()
    for dump in range(1, 11):
        trace.native_dump(dump * SECOND, {"main;leak": (1000 * dump, 0)})
    objects = {
        1: (f"{PACKAGE}.Cache", 16, {f"{PACKAGE}.Cache.screen": 2}),
        2: (f"{PACKAGE}.MainActivity", 400, {}),
    }
    trace.java_dump(11 * SECOND, objects, [1])
    return trace.bytes()


def profile():
    library = {view_recordings.APP_LIBRARY: ["main", "malloc", "FUNCTION", "Player.Update"]}
    samples = view_recordings.Samples(library, app_package_name=PACKAGE)
    samples.add(30, ["main", "FUNCTION"]).add(10, ["main", "malloc"], view_recordings.RENDER)
    return samples.add(5, ["main", "Player.Update"]).bytes()


def pprof():
    """Three samples of main."""
    parts = {1: {1: 1, 2: 2}, 2: {1: 1, 2: 3}, 4: {1: 1, 4: {1: 1}}, 5: {1: 1, 2: 3}}
    return message({**parts, 6: ["", "samples", "count", "main"]})


# The first pattern that matches a name gives its contents. A format is found from those alone.
FILES = {
    r".*\.hprof": leaking_app,
    r"heap.*\.pftrace": heaps,
    r"car\.pftrace": two_machines,
    r".*\.(pftrace|perfetto-trace)": system_trace,
    r".*\.data": profile,
    r".*\.pb\.gz": pprof,
    r".*\.sql": lambda: b"select count(*) from slice",
    r".*\.pbtx": lambda: CONFIG,
    r"mapping\.txt": lambda: b"com.example.Shop -> a.a:\n",
    r"symbols\.zip|game\.apk": lambda: b"PK\5\6" + bytes(18),
}
FOLDERS = ["il2cppOutput", "Assets"]


def provide(folder, name):
    """Makes the file if its name tells what it is, and says whether it did."""
    if name in FOLDERS:
        pathlib.Path(folder, name).mkdir(exist_ok=True)
        return True
    for pattern, contents in FILES.items():
        if re.fullmatch(pattern, name) and re.fullmatch(r"[\w.-]+", name):
            pathlib.Path(folder, name).write_bytes(contents())
            return True
    return False
