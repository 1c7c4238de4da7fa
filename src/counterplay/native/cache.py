"""Compiled code on disk, so that a warm start skips staging and LLVM."""

import contextlib
import functools
import hashlib
import os
import pickle
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import llvmlite
import platformdirs

from counterplay._support.files import replacing
from counterplay.errors import FileError
from counterplay.native.toolchain import host

T = TypeVar("T")

_COMPILER_PACKAGES = ("vgdl", "ir", "mechanisms", "native")
_DIGEST_SIZE = 32
_MAX_ENTRIES = 2_000


def folder() -> Path:
    return Path(os.environ.get("COUNTERPLAY_CACHE") or platformdirs.user_cache_dir("counterplay"))


@functools.cache
def compiler_digest() -> bytes:
    """Changes whenever the layout of a world or its code might."""
    root = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for source in sorted(path for package in _COMPILER_PACKAGES for path in (root / package).rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.digest()


def _interpreter() -> tuple[object, ...]:
    """The runtime reads Python's objects, whose layout differs between builds of one version."""
    return sysconfig.get_config_var("SOABI"), sysconfig.get_platform(), object.__basicsize__


def cached(key: object, build: Callable[[], T]) -> T:
    """What `build` gives, kept under `key`, the compiler's source and this host, unless `key` is None."""
    if key is None:
        return build()
    everything = ascii((key, compiler_digest(), llvmlite.__version__, _interpreter(), host()))
    path = folder() / f"{hashlib.sha256(everything.encode()).hexdigest()}.code"
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        # Damaged machine code would crash the process, so an entry carries its own digest.
        if hashlib.sha256(stored[_DIGEST_SIZE:]).digest() == stored[:_DIGEST_SIZE]:
            return pickle.loads(stored[_DIGEST_SIZE:])
    built = build()
    if os.environ.get("COUNTERPLAY_CACHE_READ_ONLY") == "1":
        return built
    payload = pickle.dumps(built)
    # A cache that cannot be written only costs time.
    with contextlib.suppress(FileError, OSError):
        with replacing(path) as temporary:
            temporary.write_bytes(hashlib.sha256(payload).digest() + payload)
        _evict_oldest()
    return built


def _evict_oldest() -> None:
    entries = list(folder().glob("*.code"))
    if len(entries) > _MAX_ENTRIES:
        for path in sorted(entries, key=lambda each: each.stat().st_mtime)[: _MAX_ENTRIES // 2]:
            path.unlink(missing_ok=True)
