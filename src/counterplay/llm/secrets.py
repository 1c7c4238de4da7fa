"""Keeping keys out of messages and stored names."""

import os
import re

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")
# Shorter values are placeholders such as "none", and would match ordinary words.
_SHORTEST_SECRET = 8


def redact(text: str) -> str:
    """`text` without the environment's keys or a URL's credentials."""
    for name, value in os.environ.items():
        secret = value.strip()
        if len(secret) >= _SHORTEST_SECRET and secret in text and _SECRET_NAME.search(name):
            text = text.replace(secret, f"${name}")
    return _URL_CREDENTIALS.sub("", text)
