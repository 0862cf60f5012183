"""Small APKs: a real archive and compiled manifest, and a line for the stand-in's installer."""

import struct
import zipfile
from pathlib import Path

VERSION_CODE_ID = 0x0101021B
DEBUGGABLE_ID = 0x0101000F
NO_STRING = 0xFFFFFFFF


def _chunk(kind: int, header: bytes, body: bytes) -> bytes:
    header_size = 8 + len(header)
    return struct.pack("<HHI", kind, header_size, header_size + len(body)) + header + body


def manifest(package: str, version: int, utf8: bool = False, debuggable: bool = False) -> bytes:
    names = ("versionCode", "debuggable", "manifest", package, "package", "application")
    texts = [
        (
            bytes([len(name)] * 2) + name.encode() + b"\0"
            if utf8
            else struct.pack("<H", len(name)) + f"{name}\0".encode("utf-16-le")
        )
        for name in names
    ]
    offsets = b"".join(struct.pack("<I", len(b"".join(texts[:i]))) for i in range(len(texts)))
    header = struct.pack("<5I", len(texts), 0, 0x100 * utf8, 28 + len(offsets), 0)
    element = struct.pack("<II6H", NO_STRING, 2, 20, 20, 2, 0, 0, 0)
    element += struct.pack("<IIIHBBI", NO_STRING, 0, NO_STRING, 8, 0, 0x10, version)
    element += struct.pack("<IIIHBBI", NO_STRING, 4, 3, 8, 0, 3, 3)
    application = struct.pack("<II6H", NO_STRING, 5, 20, 20, 1, 0, 0, 0)
    application += struct.pack("<IIIHBBi", NO_STRING, 1, NO_STRING, 8, 0, 0x12, -debuggable)
    chunks = _chunk(0x1, header, offsets + b"".join(texts))
    chunks += _chunk(0x180, b"", struct.pack("<II", VERSION_CODE_ID, DEBUGGABLE_ID))
    chunks += _chunk(0x102, bytes(8), element) + _chunk(0x102, bytes(8), application)
    return _chunk(0x3, b"", chunks)


def write_apk(
    path: Path, package: str, build: str, version: int = 1, key: str = "a", **traits: bool
) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("AndroidManifest.xml", manifest(package, version, **traits))
        archive.comment = f"\nstand-in {package} {build} {version} {key}\n".encode()
    return path
