"""The history that `dumpsys batterystats -c` prints."""

import pytest
from support import damage

HISTORY = """\
9,0,i,vers,34,210,A,B
9,hsp,0,10123,"sync, then upload"
9,hsp,1,1000,"*alarm*"
9,h,0:RESET:TIME:1700000000000
9,h,0,Bl=80,Bs=d,Bv=4000,Pcn=lte,Zz=1,+S
9,h,100,-S,+w=1,+Ejb=0
9,h,50,-w
9,h,50,-Ejb=0,Bl=79,+w=0
9,h,0:TIME:1699999999000
9,h,10,-w=0
9,0,l,bt,0,1,2
"""


@pytest.mark.parametrize(
    "saved", [HISTORY, "\ufeff" + HISTORY.replace("\n", "\r\n"), HISTORY.encode("utf-16")]
)
def test_history_is_on_the_tracks_of_a_trace(sonde, saved):
    def rows(columns, table):
        ms = "(ts - trace_start()) / 1000000"
        return sonde.query(sonde.write("stats", saved), f"select {ms}, {columns} from {table}")

    assert rows("name, value", "counters where name not like 'battery_stats%' order by id") == [
        (0, "batt.capacity_pct", 80),
        (0, "BatteryStatus", 3),
        (0, "batt.voltage_uv", 4_000_000),
        (0, "ScreenState", 2),
        (100, "ScreenState", 1),
        (200, "batt.capacity_pct", 79),
    ]
    assert rows("value_name", "android_battery_stats_state where value > 1") == [(0, "4G (LTE)")]
    assert rows("dur, str_value, int_value", "android_battery_stats_event_slices") == [
        (100, 100_000_000, "sync, then upload", 10123)
    ]
    assert rows("dur, name", "slice where name not like '%job%'") == [
        (100, 50_000_000, "*alarm*"),
        (200, 0, "sync, then upload"),
    ]


def test_totals_alone_are_refused(sonde):
    assert "no history" in sonde.error("summary", sonde.write("stats", "9,0,i,vers,34,210,A,B\n"))


def test_survives_damage(sonde):
    damage.assert_survives_damage(sonde, HISTORY.encode())
