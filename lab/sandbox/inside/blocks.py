"""Compresses in blocks that stand alone, in the BGZF form of gzip: each is a gzip member that gives its own length.

So an archive is an ordinary .gz, and a run file can keep each block once and put the same bytes together again.
"""

import hashlib
import struct
import zlib
from collections.abc import Iterable

SIZE = 56 << 10
"""The most bytes of a part: whole pages of SQLite and Postgres, which fit a block even if they do not compress."""

_HEAD = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0"
_FRAME = len(_HEAD) + 2 + 8


def join(parts: Iterable[bytes]) -> bytes:
    made: dict[bytes, bytes] = {}
    blocks = []
    for part in parts:
        if (key := hashlib.sha256(part).digest()) not in made:
            body = zlib.compress(part, wbits=-zlib.MAX_WBITS)
            length, end = struct.pack("<H", _FRAME + len(body) - 1), struct.pack("<II", zlib.crc32(part), len(part))
            made[key] = _HEAD + length + body + end
        blocks.append(made[key])
    return b"".join(blocks)


def split(archive: bytes) -> list[bytes]:
    """They always join to the same bytes: whatever is not in this form is one block."""
    blocks, at = [], 0
    while at < len(archive):
        stated = int.from_bytes(archive[at + len(_HEAD) : at + len(_HEAD) + 2], "little") + 1
        length = max(stated, _FRAME) if archive.startswith(_HEAD, at) else len(archive)
        blocks.append(archive[at : at + length])
        at += length
    return blocks
