"""Recognising a usage limit, and when it lifts, from what a service or a command says."""

import email.utils
import re
import time
from collections.abc import Mapping
from datetime import datetime

from counterplay.llm.interface import CreditError, QuotaError

_QUOTA = re.compile(r"quota|rate.?limit|usage limit|too many requests", re.IGNORECASE)
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|credit|balance|funds)|out of credits|credit balance is too low", re.IGNORECASE
)
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|d|h|m|s)", re.IGNORECASE)
_DELAY = re.compile(
    r"(?:try again|retry|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)", re.IGNORECASE
)
_MOMENT = re.compile(r"again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)", re.IGNORECASE)
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def quota_error(message: str, said: str) -> QuotaError | None:
    """An error with `message`, if what was `said` speaks of a limit."""
    if _NO_CREDIT.search(said):
        return CreditError(message)
    return QuotaError(message, reset_in_words(said)) if _QUOTA.search(said) else None


def reset_in_words(said: str) -> float | None:
    """The Unix time of a reset that is worded as a delay, a local time today, or a local date."""
    if (delay := _DELAY.search(said)) and _DURATION.search(delay[1]):
        return time.time() + _seconds(delay[1])
    moment = _MOMENT.search(said)
    if moment is None:
        return None
    day = f"{moment[1]} {moment[2]}" if moment[1] else datetime.now().strftime("%b %d %Y")
    try:
        # The message drops the seconds, so the limit may last until the next minute.
        return datetime.strptime(f"{day} {moment[3]}", "%b %d %Y %I:%M %p").timestamp() + 60
    except ValueError:
        return None


def reset_in_headers(headers: Mapping[str, str]) -> float | None:
    after = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", after):
        return time.time() + float(after)
    if date := email.utils.parsedate_tz(after):
        return float(email.utils.mktime_tz(date))
    waits = [
        _seconds(headers[f"x-ratelimit-reset-{limit}"])
        for limit in ("requests", "tokens")
        if f"x-ratelimit-reset-{limit}" in headers and headers.get(f"x-ratelimit-remaining-{limit}") == "0"
    ]
    return time.time() + max(waits) if waits else None


def _seconds(duration: str) -> float:
    return sum(float(count) * _SECONDS_IN[unit.lower()] for count, unit in _DURATION.findall(duration))
