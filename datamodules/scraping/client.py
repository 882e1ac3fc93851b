"""One request at a time: named, paced by host, retried, and bounded in time and size."""

import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from importlib.metadata import PackageNotFoundError, version

import httpx

from datamodules.scraping.page import PageError
from stas_core.console import notice

ROBOT_NAME = "stas-suite-bot"
_BUSY = (408, 429, 500, 502, 503, 504)
# MediaWiki sends these with status 200.
_BUSY_API = re.compile(rb'\s*{.*?"error":\s*{\s*"code":\s*"(maxlag|ratelimited)"', re.DOTALL)
_PAUSE = 5.0  # Wikimedia's least wait after a refusal, or after an answer that took a second
_FAILURES_BEFORE_LEAVING_A_HOST = 3


@dataclass(frozen=True)
class Manners:
    contact: str
    delay: float
    retries: int
    timeout: float
    max_wait: float
    max_megabytes: float


@dataclass(frozen=True)
class Clock:
    now: Callable[[], float] = time.monotonic
    sleep: Callable[[float], None] = time.sleep
    date: Callable[[], float] = time.time


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes
    charset: str | None

    @property
    def refusal(self) -> str | None:
        """Why the server wants to be asked again later, if it does."""
        if self.status in _BUSY:
            return f"HTTP {self.status}"
        error = _BUSY_API.match(self.body)
        return error[1].decode() if error else None


class Client:
    def __init__(self, manners: Manners, clock: Clock) -> None:
        self._manners, self._clock = manners, clock
        agent = f"{ROBOT_NAME}/{_version()} ({manners.contact}) httpx/{httpx.__version__}"
        headers = {"User-Agent": agent, "Accept-Encoding": "gzip"}
        self._http = httpx.Client(headers=headers, timeout=manners.timeout)
        self._last_answer: dict[str, float] = {}
        self._not_before: dict[str, float] = {}
        self._failures_in_a_row: Counter[str] = Counter()

    def close(self) -> None:
        self._http.close()

    def get(self, url: httpx.URL, crawl_delay: float = 0) -> Reply:
        """Any answer but "try later". Redirects are left to the caller."""
        host = url.host
        if self._failures_in_a_row[host] >= _FAILURES_BEFORE_LEAVING_A_HOST:
            raise PageError(f"{host} keeps failing, so it was not asked. Try again later.")
        for attempt in range(self._manners.retries + 1):
            self._wait_for(host, crawl_delay)
            pause = _PAUSE * 2**attempt
            try:
                reply = self._request(url)
            except httpx.RequestError as error:
                trouble = str(error).rstrip(".") or type(error).__name__
                asked = 0.0
            else:
                if not reply.refusal:
                    self._failures_in_a_row[host] = 0
                    return reply
                trouble, asked = reply.refusal, self._retry_after(reply)
            self._hold(host, max(asked, min(pause, self._manners.max_wait)))
        self._failures_in_a_row[host] += 1
        tries = f" in {attempt + 1} tries" if attempt else ""
        raise PageError(f"{_short(url)} gave no page{tries} ({trouble}). Try again later.")

    def _wait_for(self, host: str, crawl_delay: float) -> None:
        if host not in self._last_answer:
            return
        now, last = self._clock.now(), self._last_answer[host]
        asked = max(self._not_before.get(host, now), last + crawl_delay) - now
        if asked > self._manners.max_wait:
            raise PageError(
                f"{host} asks for a wait of {asked:,.0f} s. Try again then, or raise max_wait."
            )
        if asked > 2 * _PAUSE:
            notice(f"Waiting {asked:,.0f} s for {host}")
        if (wait := max(asked, last + self._manners.delay - now)) > 0:
            self._clock.sleep(wait)

    def _hold(self, host: str, seconds: float) -> None:
        self._not_before[host] = self._clock.now() + seconds

    def _request(self, url: httpx.URL) -> Reply:
        started = self._clock.now()
        self._http.cookies.clear()
        try:
            with self._http.stream("GET", url) as response:
                if self._clock.now() - started > 1:
                    self._hold(url.host, min(_PAUSE, self._manners.max_wait))
                body = self._body(response, started) if response.is_success else b""
        except (httpx.InvalidURL, UnicodeError) as error:  # httpx reads each Location header
            raise PageError(f"{_short(url)} leads to a malformed address ({error}).") from None
        finally:
            self._last_answer[url.host] = self._clock.now()
        return Reply(response.status_code, response.headers, body, response.charset_encoding)

    def _body(self, response: httpx.Response, started: float) -> bytes:
        body = bytearray()
        for chunk in response.iter_bytes():  # decompressed, so the limit holds for gzip too
            body += chunk
            if len(body) > self._manners.max_megabytes * 1e6:
                raise PageError(
                    f"{_short(response.url)} is over {self._manners.max_megabytes:g} MB. "
                    "Check the address, or raise max_megabytes."
                )
            if self._clock.now() - started > self._manners.timeout:
                raise httpx.ReadTimeout("timed out")
        return bytes(body)

    def _retry_after(self, reply: Reply) -> float:
        """Seconds. A date is read against the server's own clock, where it gives one."""
        value = reply.headers.get("Retry-After", "").strip()
        if value.isascii() and value.isdigit():
            return float(value)
        then = _timestamp(value)
        now = _timestamp(reply.headers.get("Date", "")) or self._clock.date()
        return then - now if then else 0


def _timestamp(http_date: str) -> float | None:
    try:
        date = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()


def _short(url: httpx.URL) -> str:
    return str(url).partition("?")[0]


def _version() -> str:
    try:
        return version("stas-suite")
    except PackageNotFoundError:
        return "0"
