"""Downloads that try again as the server asks, and that tell no network from a bad moment."""

import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any, TypeVar
from urllib.error import URLError

from stas_core.console import notice, progress

T = TypeVar("T")

_PATIENCE_SECONDS = 5.0  # for the first answer. Each later try waits twice as long as the last
_TRIES, _FIRST_PAUSE, _LONGEST_PAUSE = 5, 1.0, 310  # the Hub counts requests over five minutes
_PASSING = (408, 425, 429, 500, 502, 503, 504)
_BLOCKED = (403, 404, 407, 451)  # every file is public and pinned, so a firewall or mirror said it
_RESET = re.compile(r"\br=0;\s*t=(\d+)")  # in a RateLimit header


class DownloadError(OSError):
    def __init__(self, cause: str, *, is_offline: bool = False) -> None:
        super().__init__(cause)
        self.is_offline = is_offline


def fetch(
    url: str, most_bytes: int | None = None, headers: Mapping[str, str] | None = None
) -> bytes:
    """The file, or its first `most_bytes`. No redirect is given the `headers`."""
    from urllib.request import Request, urlopen

    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # some builds of Python have none

    def once(patience: float) -> bytes:
        request, content = (
            Request(url, headers={"Range": "bytes=0-0"} if most_bytes == 1 else {}),
            bytearray(),
        )
        for name, value in (headers or {}).items():
            request.add_unredirected_header(name, value)
        with (
            urlopen(request, timeout=patience, context=context) as response,
            progress(None, "Downloading", total=response.length, unit="B", unit_scale=True) as bar,
        ):
            while block := response.read(1 << 16):
                content += block
                bar.update(len(block))
                if most_bytes and len(content) >= most_bytes:
                    return bytes(content[:most_bytes])
            if response.length:
                raise ConnectionResetError("the connection closed early")
        return bytes(content)

    return with_retries(once, (OSError, HTTPException, ValueError))


def with_retries(attempt: Callable[[float], T], faults: tuple[type[Exception], ...]) -> T:
    """`attempt` takes the seconds to wait for an answer. `faults` end in `DownloadError`."""
    has_answered = False
    for number in range(_TRIES):
        try:
            return attempt(_PATIENCE_SECONDS * 2**number)
        except faults as error:
            status, headers = next(_answers(error), (None, {}))
            cause = f"the server answered {status}" if status else _first_line(error)
            # urllib wraps only what goes wrong before the request has been sent.
            reason = error.reason if isinstance(error, URLError) and not status else None
            has_answered |= reason is None or isinstance(
                reason, ssl.SSLError | ConnectionResetError
            )
            pause = _asked_pause(headers) or _FIRST_PAUSE * 2**number
            if number and not has_answered:  # once may be a blip
                raise DownloadError(cause, is_offline=True) from error
            if status and status not in _PASSING:
                raise DownloadError(cause, is_offline=status in _BLOCKED) from error
            if pause > _LONGEST_PAUSE:
                raise DownloadError(f"{cause}, and asked for a wait of {pause:,.0f} s") from error
        if number < _TRIES - 1:
            notice(f"A download failed ({cause}). Trying again in {pause:.0f} s.")
            time.sleep(pause)
    raise DownloadError(f"{cause}, after {_TRIES} tries")


def _answers(error: BaseException | None) -> Iterator[tuple[int, Any]]:
    """The status and headers in urllib's error or the Hub client's, or in one behind it."""
    while error is not None:
        response: Any = getattr(error, "response", error)
        status = getattr(response, "status_code", None) or getattr(response, "code", None)
        if isinstance(status, int) and status >= 400:
            yield status, response.headers
        error = error.__cause__


def _asked_pause(headers: Any) -> float | None:
    if reset := _RESET.search(headers.get("RateLimit", "")):
        return float(reset[1])
    asked = headers.get("Retry-After", "").strip()
    with suppress(ValueError):
        seconds = (
            int(asked)
            if asked.isdecimal()
            else parsedate_to_datetime(asked).timestamp() - time.time()
        )
        return max(0.0, seconds)
    return None


def _first_line(error: Exception) -> str:
    text = str(error.reason if isinstance(error, URLError) else error)
    return text.strip().partition("\n")[0].rstrip(".") or type(error).__name__
