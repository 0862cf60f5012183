"""Seeded damage for readers' tests."""

import random


def truncations(data, count=25):
    step = max(1, len(data) // count)
    return [data[:size] for size in range(1, len(data), step)]


def mutations(data, count=40, seed=1):
    generator = random.Random(seed)
    for _ in range(count):
        damaged = bytearray(data)
        for _ in range(generator.randint(1, 4)):
            at = generator.randrange(len(damaged))
            damaged[at] = generator.choice([0, 0x7F, 0x80, 0xFF, generator.randrange(256)])
        yield bytes(damaged)


def assert_survives_damage(sonde, data, command="summary", *args):
    """Each cut or changed copy of `data` gives an answer or an error, and no crash or hang."""
    for damaged in [*truncations(data), *mutations(data)]:
        done = sonde.run(command, sonde.write("damaged", damaged), *args, status=(0, 1))
        assert done.returncode == 0 or done.stderr.startswith("sonde: "), done.stderr
