"""Tells whether a file has changed, without reading it where its metadata can say."""

import os
import time
from hashlib import sha256
from typing import NamedTuple

# A second write within the same tick of the file system's clock leaves the same times. FAT's tick is two seconds.
SETTLED_NS = 2_000_000_000


class FileState(NamedTuple):
    stamp: str  # empty if the metadata does not vouch for the content
    digest: str


def stamp_of(path: str) -> str:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    if time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < SETTLED_NS:
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def digest_of(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
