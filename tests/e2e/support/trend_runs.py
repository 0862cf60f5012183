"""Steps that the tests of `sonde trend` share."""

import random

from support.trends import Server

DAY = 86400
START = 1767225600  # 2026-01-01


def serve(sonde, db, *options, **env):
    return Server(sonde.program, db, *options, env={**sonde.env, **env})


def add(sonde, db, *args, **options):
    return sonde.run("trend", "add", "--db", db, "--series", "nightly", *args, **options)


def shown(sonde, db, *args):
    return sonde.json("trend", "show", "--db", db, *args)


def check(sonde, db, *args, status=0):
    return sonde.json("trend", "check", "--db", db, *args, status=status)["series"][0]


def night(number, figures, **fields):
    """A run. A figure named KIND:NAME is a time."""
    items = [
        dict(
            zip(("name", "kind"), reversed(name.split(":"))), value=value, unit="ns" * (":" in name)
        )
        for name, value in figures.items()
    ]
    run = dict(series="nightly", commit=f"c{number}", time=str(START + number * DAY))
    return {**run, "figures": items, **fields}


def fill(sonde, db, nights, first=1):
    """Adds a run for each dictionary of figures, with 1% of noise."""
    noise = random.Random(first)
    with serve(sonde, db) as server:
        for number, figures in enumerate(nights, first):
            noisy = {name: value * noise.gauss(1, 0.01) for name, value in figures.items()}
            assert server.ask("runs", night(number, noisy))[0] == 200


def startups(*values):
    return [{"startup": value} for value in values]


def statuses(series):
    return [(change["status"], change["to"]["commit"]) for change in series["changes"]]
