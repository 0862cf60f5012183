"""Protobuf's wire format, without schemas."""

import struct


class Float(float):
    """A 32-bit field; a plain float is written as a double."""


def varint(value):
    value &= (1 << 64) - 1
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def packed(values):
    return b"".join(map(varint, values))


def message(fields):
    """Encodes {number: value}. A value is an int, float, str, bytes, nested dict, a list of those
    for a repeated field, or None to leave the field out."""
    out = bytearray()
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                out += varint(number << 3) + varint(value)
            elif isinstance(value, Float):
                out += varint(number << 3 | 5) + struct.pack("<f", value)
            elif isinstance(value, float):
                out += varint(number << 3 | 1) + struct.pack("<d", value)
            elif value is not None:
                data = message(value) if isinstance(value, dict) else value
                data = data.encode() if isinstance(data, str) else data
                out += varint(number << 3 | 2) + varint(len(data)) + data
    return bytes(out)


def decode(data):
    """Values by field number. Raises ValueError or IndexError on what is not a message."""
    at = 0

    def next_varint():
        nonlocal at
        value = shift = 0
        while True:
            at += 1
            value |= (data[at - 1] & 0x7F) << shift
            if data[at - 1] < 0x80:
                return value
            shift += 7

    fields = {}
    while at < len(data):
        number, kind = divmod(next_varint(), 8)
        if kind == 0:
            fields.setdefault(number, []).append(next_varint())
            continue
        size = next_varint() if kind == 2 else {1: 8, 5: 4}.get(kind, len(data))
        if at + size > len(data):
            raise ValueError("not a protobuf message")
        fields.setdefault(number, []).append(data[at : at + size])
        at += size
    return fields
