"""relocate.py LIBRARY COPY OLD NEW: copies a library, with the folder NEW in place of OLD in each of its C strings."""

import re
import sys
from pathlib import Path


def relocated(library: bytes, old: bytes, new: bytes) -> bytes:
    if len(new) > len(old):
        sys.exit("The checkout's path is too short to be replaced in a library; move it deeper.")
    strings = re.compile(re.escape(old) + b"[^\0]*")
    return strings.sub(lambda text: text[0].replace(old, new).ljust(len(text[0]), b"\0"), library)


if __name__ == "__main__":
    source, copy, old_folder, new_folder = sys.argv[1:]
    Path(copy).write_bytes(relocated(Path(source).read_bytes(), old_folder.encode(), new_folder.encode()))
