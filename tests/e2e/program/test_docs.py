"""The manual's links and command lines, against the files and the program that they name."""

import functools
import re
import sys

import pytest
from conftest import ROOT
from support import doc_examples
from support.command_help import command_names, command_options

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
PROGRAM_OPTIONS = ("--help", "--version", "--manual")
# What stands in for the recording of each command that needs a device.
RECORDERS = {
    "cpu": "perf.data",
    "instruments": "perf.data",
    "record": "trace.pftrace",
    "heap": "heap.pftrace",
    "stat": None,
}
SERVERS = ("ui", "open", "trend serve")
NEED_ADB = ("devices", "doctor")
SQL = "select 1"
KERNEL_REFUSALS = ("no permission", "has no perf_")
BUSY_PROGRAM = "#!/bin/sh\ni=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done\n"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    prose = doc_examples.FENCED.sub("", page.read_text())
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = re.sub(r"`[^`]*`", "", doc_examples.FENCED.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


class Reader:
    """Follows a page from top to bottom, as far as that needs no device, network or browser."""

    def __init__(self, sonde):
        self.sonde = sonde
        self.names = command_names(sonde)
        self.options = functools.cache(functools.partial(command_options, sonde))
        self.succeeded = 0
        self.unmet = []
        # No example may reach the devices, or the trends, of whoever runs the tests.
        sonde.env.update(ADB=str(sonde.folder / "no-adb"), SONDE_TREND_DB="perf.db")
        sonde.env.pop("SONDE_TREND_SERVER", None)
        self.pretend_to_record("perf.data")

    def pretend_to_record(self, name):
        doc_examples.provide(self.sonde.folder, name)
        self.sonde.run("import", name)

    def command_of(self, words):
        return next((name for name in self.names if name.split() in (words[:1], words[:2])), None)

    def unknown_words(self, words):
        name = self.command_of(words)
        if not name:
            families = [name.split()[:1] for name in self.names]
            is_general = words in families or words[0] in PROGRAM_OPTIONS or words[0].isupper()
            return [] if is_general else words[:1]
        known = {*self.options(name), *self.options(name).values()}
        own = words[: words.index("--")] if "--" in words else words
        given = [re.match(r"--[\w-]+|-[a-zA-Z]", word) for word in own]
        return [option[0] for option in given if option and option[0] not in known]

    def runnable(self, name, words):
        """The words to run, or None."""
        if name in SERVERS + NEED_ADB or any(
            re.search(r"://|^\$|^--server|^-D$|^http$", word) for word in words
        ):
            return None
        if name == "bench":
            self.sonde.run("bench", "--runs", 1, "true", "true")
            return None
        if name not in RECORDERS:
            return None if "--device" in words else words
        if name != "record" and words[-2:] == ["--", "./my-program"] and sys.platform == "linux":
            if not (self.sonde.folder / "my-program").exists():
                self.sonde.write("my-program", BUSY_PROGRAM).chmod(0o755)
            return words
        if any(word.startswith("--dry-run") for word in words):
            return words
        if RECORDERS[name]:
            self.pretend_to_record("app.hprof" if "--java" in words else RECORDERS[name])
        is_local = "--host" in words or "--" in words
        return [*words, "--dry-run"] if name in ("record", "heap") and not is_local else None

    def fault(self, example):
        if unknown := self.unknown_words(example.words):
            return f"{example}: there is no {unknown[0]}"
        name = self.command_of(example.words)
        words = example.is_whole and name and self.runnable(name, example.words)
        if not words:
            return None
        own = words[len(name.split()) :]
        names = [word for word in own if not doc_examples.provide(self.sonde.folder, word)]
        done = self.sonde.run(*words, status=range(4), stdin=SQL if name == "query" else "")
        if done.returncode in (0, 3):
            self.succeeded += 1
            return None
        if any(sign in done.stderr for sign in KERNEL_REFUSALS):
            self.pretend_to_record("perf.data")
            return None
        # An example may name a function, a file or a run that only its reader has.
        quoted = [word for word in names if word[0] != "-" and word != "last"]
        if done.returncode == 1 and any(word in done.stderr for word in quoted):
            self.unmet.append(f"{example}: {done.stderr}")
            return None
        return f"{example}: {done.stderr}"

    def faults(self, text):
        return [fault for each in doc_examples.examples(text) if (fault := self.fault(each))]


@each_page
def test_links_resolve(page):
    assert list(broken_links(page)) == []


@each_page
def test_commands_work(sonde, page):
    reader = Reader(sonde)
    assert reader.faults(page.read_text()) == []
    if page.name in ("guides.md", "from-other-tools.md"):
        assert reader.unmet == [] and reader.succeeded >= 20


def test_mistakes_in_a_page_are_caught(sonde):
    page = sonde.write(
        "page.md",
        "# Top\n[a](#top) [b](#bottom) [c](gone.md) `sonde flame --colour`, `sonde\nflam`\n"
        "```\nsonde report perf.data --format xml\nsonde classes perf.data\n"
        "sonde report perf.data | grep --colour main   # --fine\n```\n",
    )
    assert list(broken_links(page)) == ["#bottom", "gone.md"]
    reader = Reader(sonde)
    assert (len(reader.faults(page.read_text())), reader.succeeded) == (4, 1)
