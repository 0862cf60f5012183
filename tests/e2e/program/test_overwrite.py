"""An output never takes the place of a file that the same command line reads."""

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "report stacks.folded --mapping precious -o precious",
        "flame stacks.folded --symdir precious --to svg -o ./precious",
        "export stacks.folded --kallsyms precious --to pprof -o link",
        "record -c precious --dry-run -o precious",
        "stat -o precious -- ./precious",
        "cpu -o precious -- sh precious",
        "cpu --folded precious -- cat link",
        "cpu -o new.data --folded ./new.data -- true",
        "trend check --db precious --markdown link",
        "trend check --budgets precious --markdown link",
        "trend serve -o link",
        "report -o perf.data",
        "flame flame.html",
        "diff stacks.folded --vs precious -o flame.html",
    ],
)
def test_an_input_is_refused_as_an_output(sonde, command):
    sonde.write("stacks.folded", "main;work 3\n")
    precious = sonde.write("precious", "a.B -> c:\n")
    for name in ("link", "perf.data", "flame.html"):
        (sonde.folder / name).symlink_to(precious)
    said = sonde.error(*command.split(), status=2, env={"SONDE_TREND_DB": "precious"})
    assert "Choose another name" in said
    assert precious.read_text() == "a.B -> c:\n"


@pytest.mark.parametrize("command", ["export last --to bundle", "report -i last"])
def test_the_file_of_a_library_entry_is_refused_as_an_output(sonde, command):
    sonde.run("import", sonde.write("stacks.folded", "main;work 3\n"))
    path = sonde.json("list")[0]["path"]
    assert "the recording itself" in sonde.error(*command.split(), "-o", path, status=2)


def test_an_earlier_output_is_replaced(sonde):
    sonde.write("stacks.folded", "main;work 3\n")
    output = sonde.write("out.txt", "old")
    sonde.run("report", "stacks.folded", "-o", "ignored", "-o", "out.txt")
    assert "work" in output.read_text()


def test_a_command_without_its_dashes_is_explained(sonde):
    assert "goes after --" in sonde.error("cpu", "./program", status=2)
