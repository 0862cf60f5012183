"""What the program's help says that it has."""

import re


def command_names(sonde):
    return re.findall(r"^  ([\w-]+(?: \w+)?)  +\S", sonde.run("--help").stdout, re.MULTILINE)


def command_options(sonde, name):
    """Each long option, with its short form or an empty string."""
    text = sonde.run(*name.split(), "--help").stdout
    found = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", text, re.MULTILINE)
    return {long: short for short, long in found}
