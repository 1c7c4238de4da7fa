"""Cutting a long text into pieces that a model can read."""

import re

# The best places to cut come first: between paragraphs, lines, sentences and words.
_BREAKS = tuple(map(re.compile, (r"\n\s*\n", r"\n", r"[.!?؟।]\s|[。！？]", r"\s")))


def split_text(text: str, most_bytes: int) -> list[str]:
    """Pieces of at most `most_bytes` in UTF-8, which track tokens in any script. None is blank."""
    pieces, start = [], 0
    while start < len(text):
        head = text[start : start + most_bytes].encode(errors="replace")[:most_bytes].decode(errors="ignore")
        length = len(head) if start + len(head) == len(text) else _last_break(head)
        pieces.append(text[start : start + length])
        start += length
    return [piece for piece in pieces if piece.strip()]


def _last_break(head: str) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(head, len(head) // 2)]:
            return ends[-1]
    return max(len(head), 1)
