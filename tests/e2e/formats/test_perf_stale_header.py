"""A perf.data whose header was last written before its newest records."""

import struct

from support.view_recordings import APP_LIBRARY, Samples

DATA_SECTION_AT, FEATURE_BITS_AT, HEADER_SIZE = 40, 72, 104


def test_every_whole_sample_is_read_whatever_the_header_says(sonde):
    data = bytearray(Samples({APP_LIBRARY: ["main"]}).add(100, ["main"]).bytes())
    start, size = struct.unpack_from("<QQ", data, DATA_SECTION_AT)
    data[FEATURE_BITS_AT:HEADER_SIZE] = bytes(HEADER_SIZE - FEATURE_BITS_AT)
    struct.pack_into("<Q", data, DATA_SECTION_AT + 8, size // 2)
    path = sonde.write("full.data", bytes(data[: start + size - 3]))
    assert sonde.query(path, "select count(*) from perf_sample") == [(99,)]
    assert "never finished" in sonde.run("summary", path).stderr
