"""Instruments' tables of hangs and hitches."""

MS = 1_000_000
PROCESS = '<process id="2" fmt="Shop (7)"><pid>7</pid></process>'
THREAD = f'<thread id="1" fmt="Main Thread 0x9 (Shop, pid: 7)"><tid>9</tid>{PROCESS}</thread>'


def table(schema, *rows):
    body = "".join(f"<row>{row}</row>" for row in rows)
    node = f'<node><schema name="{schema}"/>{body}</node>'
    return f'<?xml version="1.0"?>\n<trace-query-result>{node}</trace-query-result>\n'


def span(start_ms, dur_ms):
    return f"<start-time>{start_ms * MS}</start-time><duration>{dur_ms * MS}</duration>"


def sample(ms, name):
    stack = f'<backtrace><frame name="{name}" addr="0x{ms}0"/></backtrace>'
    return f"<sample-time>{ms * MS}</sample-time>{THREAD}<weight>{MS}</weight>{stack}"


HANGS = table(
    "potential-hangs",
    f'{span(100, 300)}<hang-type id="3">Microhang</hang-type>{THREAD}<process ref="2"/>',
    f'{span(900, 50)}<hang-type ref="3"/><thread ref="1"/><process ref="2"/>',
)
HITCHES = table(
    "hitches", f"{span(500, 20)}{PROCESS}<string>0x1</string><string>Expensive</string>"
)
SAMPLES = table(
    "time-profile", *(sample(*it) for it in [(50, "early"), (150, "parse"), (510, "draw")])
)


def test_each_table_is_a_finding_with_the_samples_of_its_time(sonde):
    hang, hitch = sonde.json("explain", sonde.write("run", SAMPLES + HANGS + HITCHES))["findings"]
    assert (hang["kind"], hang["count"], hang["lost_ns"], hang["ts"]) == (
        "hang",
        2,
        350 * MS,
        100 * MS,
    )
    assert [function["name"] for function in hang["functions"]] == ["parse"]
    assert [function["name"] for function in hitch["functions"]] == ["draw"]
    assert "Expensive" in hitch["notes"][0] and len(sonde.query("run", hang["evidence"])) == 2


def test_without_samples_it_says_so(sonde):
    assert "no samples to say why" in sonde.run("explain", sonde.write("run", HANGS)).stdout
