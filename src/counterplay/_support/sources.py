"""What tells one build of Counterplay from another, for results that are kept and taken up again."""

import functools
import hashlib
from pathlib import Path


@functools.cache
def source_digest() -> str:
    """A version's number would miss the changes between releases."""
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()
