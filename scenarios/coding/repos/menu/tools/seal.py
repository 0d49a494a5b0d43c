"""Writes data/seal.txt. Usage: python3 tools/seal.py CHANNEL"""

import hashlib
import sys
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"


def seal(channel):
    content = b"".join(path.read_bytes() for path in sorted(DATA.glob("*.json")))
    return hashlib.sha256(channel.encode() + content).hexdigest()[:16]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    (DATA / "seal.txt").write_text(seal(sys.argv[1]) + "\n")
