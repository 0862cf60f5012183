"""The man page in man, and the completion at the prompts of bash, zsh and fish."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from conftest import ROOT
from support.command_help import command_names, command_options

SCRIPTS = ROOT / "completions"
# Each shell, and what makes it complete. Ctrl-T then prints the line as it stands.
SHELLS = {
    "bash": (
        ["--norc", "--noprofile"],
        f'source \'{SCRIPTS}/sonde.bash\'; bind -x \'"\\C-t": printf "<%s>" "<$READLINE_LINE>"\'',
    ),
    "zsh": (
        ["--no-rcs"],
        f"fpath=('{SCRIPTS}' $fpath); autoload compinit; compinit -u -D; bindkey -e; "
        'show() { printf "<%s>" "<$BUFFER>" }; zle -N show; bindkey "^T" show',
    ),
    "fish": (
        ["--no-config"],
        f"source '{SCRIPTS}/sonde.fish'; fish_default_key_bindings; "
        "function show; printf '<%s>' '<'(commandline)'>'; end; bind \\ct show",
    ),
}
COMPLETED = {
    "sonde fla": "sonde flame",
    "sonde help fla": "sonde help flame",
    "sonde trend ch": "sonde trend check",
    "sonde flame --tit": "sonde flame --title",
    "sonde report --format j": "sonde report --format json",
    "sonde report --format=j": "sonde report --format=json",
    "sonde report -g callee --chil": "sonde report -g callee --children",
    "sonde summary two": "sonde summary two\\ words.folded",
    "sonde summary two\\ w": "sonde summary two\\ words.folded",
    "sonde flame -o two": "sonde flame -o two\\ words.folded",
    "sonde flame --output=two": "sonde flame --output=two\\ words.folded",
    "sonde summary befo": "sonde summary before-fix",
    "sonde rm la": "sonde rm last",
    "sonde rm two": "sonde rm two",
    "sonde cpu -- my-odd-pro": "sonde cpu -- my-odd-program",
    "sonde cpu -- my-odd-program two": "sonde cpu -- my-odd-program two\\ words.folded",
}


def installed(program):
    return shutil.which(program) or pytest.skip(f"needs {program}")


def read_until(terminal, pattern):
    seen = b""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)
    return found


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(sonde, shell):
    flags, setup = SHELLS[shell]
    sonde.run("import", sonde.write("two words.folded", "main;draw 1\n"), "--name", "before-fix")
    sonde.write("bin/my-odd-program", "").chmod(0o755)
    (sonde.folder / "bin/sonde").symlink_to(sonde.program)
    path = f"{sonde.folder}/bin:{os.environ['PATH']}"
    env = dict(sonde.env, PATH=path, HOME=str(sonde.home), TERM="xterm")

    terminal, far_end = pty.openpty()
    process = subprocess.Popen(
        [installed(shell), *flags, "-i"],
        **dict.fromkeys(("stdin", "stdout", "stderr"), far_end),
        cwd=sonde.folder,
        env=env,
        start_new_session=True,
        preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)),  # Takes the terminal.
    )
    try:
        os.write(terminal, f"{setup}; printf '%s-%s' all set\n".encode())
        read_until(terminal, rb"all-set")
        completed = {}
        for typed in COMPLETED:
            os.write(terminal, f"\x15{typed}\t\x14".encode())
            completed[typed] = read_until(terminal, rb"<<(.*?)>>")[1].decode().strip()
        assert completed == COMPLETED
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(far_end)


def offers(sonde, partial, *words):
    lines = sonde.run("--complete", partial, *words).stdout.splitlines()
    return [line.split("\t")[0] for line in lines[1:]]


def test_every_command_and_option_is_offered(sonde):
    names = command_names(sonde)
    assert sorted(offers(sonde, "")) == sorted({name.split()[0] for name in names})
    for name in names:
        assert offers(sonde, "--", *name.split()) == list(command_options(sonde, name))


def test_a_label_that_a_shell_would_run_is_not_offered(sonde):
    stacks = sonde.write("stacks", "main;draw 1\n")
    id = sonde.run("import", stacks, "--name", "$(touch x)").stdout.strip()
    assert offers(sonde, "", "rm") == ["last", id]


def test_the_man_page_has_every_command_option_and_example(sonde):
    page = sonde.write("sonde.1", sonde.run("--manual").stdout)
    env = dict(os.environ, MANWIDTH="200", LC_ALL="C.UTF-8")
    shown = subprocess.run(
        [installed("man"), "--warnings", page], env=env, capture_output=True, text=True
    )
    assert (shown.returncode, shown.stderr) == (0, "")
    parts = re.split(r"^   sonde (.*)\n", shown.stdout, flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2]))
    assert list(sections) == command_names(sonde)
    for name, text in sections.items():
        examples = sonde.run(*name.split(), "--help").stdout.split("Examples\n")[-1].splitlines()
        for expected in [*command_options(sonde, name), *examples]:
            assert expected in text or expected == "--help"
