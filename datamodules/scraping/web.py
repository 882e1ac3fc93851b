"""Fetches pages politely.

`Client` makes one request at a time: named, paced by host, retried, and bounded in time and size.
`Web` decides where it may go, by the address, the redirects and robots.txt.
"""

import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import httpx
from protego import Protego

from datamodules.records.source import decode
from stas_core.console import notice
from stas_core.files import read_json, write_json
from stas_core.store import Store

_FOR_HUMANS_ONLY = ("gutenberg.org", "www.gutenberg.org", "m.gutenberg.org")
_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 5

_ROBOT_NAME = "stas-suite-bot"
_BUSY = (408, 429, 500, 502, 503, 504)
# MediaWiki sends these with status 200.
_BUSY_API = re.compile(rb'\s*{.*?"error":\s*{\s*"code":\s*"(maxlag|ratelimited)"', re.DOTALL)
_PAUSE = 5.0  # Wikimedia's least wait after a refusal, or after an answer that took a second
_FAILURES_BEFORE_LEAVING_A_HOST = 3


class PageError(Exception):
    """A page is out of reach or is not what the manifest says. This costs one story."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Page:
    url: str  # after redirects
    body: bytes
    charset: str | None = None


@dataclass(frozen=True)
class Text:
    text: str
    source: str
    licence: str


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
        agent = f"{_ROBOT_NAME}/{_version()} ({manners.contact}) httpx/{httpx.__version__}"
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
            raise PageError(f"{host} keeps failing, so this request was not sent. Try again later.")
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


class Web:
    """Asks for each address once in a run, whether that gives a page or fails."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._pages: dict[str, Page | PageError] = {}
        self._robots: dict[str, Protego | PageError] = {}

    def get(self, address: str, *, is_api: bool = False) -> Page:
        """An API has rules of its own, so robots.txt applies only once a redirect leaves it."""
        if address not in self._pages:
            try:
                self._pages[address] = self._page(checked_url(address), is_api)
            except PageError as error:
                self._pages[address] = error
        if isinstance(page := self._pages[address], PageError):
            raise page
        return page

    def _page(self, first: httpx.URL, is_api: bool) -> Page:
        url = first
        for _ in range(_MOST_REDIRECTS + 1):
            exempt = is_api and (url.host, url.path) == (first.host, first.path)
            reply = self._client.get(url, 0 if exempt else self._permitted_delay(url))
            if reply.status == 200:
                return Page(str(url), reply.body, reply.charset)
            if not (target := _target(url, reply)):
                place = url.copy_with(query=None) if exempt else url
                message = f"{place} gave HTTP {reply.status}. Check the address."
                raise PageError(message, reply.status)
            url = target
        raise PageError(f"{first} redirects more than {_MOST_REDIRECTS} times. Check the address.")

    def _permitted_delay(self, url: httpx.URL) -> float:
        """The seconds that robots.txt wants between requests. Raises if it forbids `url`."""
        address = str(url.join("/robots.txt"))
        if address not in self._robots:
            try:
                self._robots[address] = self._rules(httpx.URL(address))
            except PageError as error:  # RFC 9309: rules out of reach forbid everything
                self._robots[address] = PageError(
                    f"the site's robots.txt could not be read, so the page was not fetched: {error}"
                )
        if isinstance(rules := self._robots[address], PageError):
            raise rules
        if not rules.can_fetch(str(url), _ROBOT_NAME):
            raise PageError(f"{address} forbids robots to fetch {url}. Use another site.")
        rate = rules.request_rate(_ROBOT_NAME)
        spacing = rate.seconds / rate.requests if rate and rate.requests else 0
        return max(spacing, rules.crawl_delay(_ROBOT_NAME) or 0)

    def _rules(self, url: httpx.URL) -> Protego:
        for _ in range(_MOST_REDIRECTS + 1):
            reply = self._client.get(url)
            if 200 <= reply.status < 300 or 400 <= reply.status < 500:  # 4xx: it has no rules
                return Protego.parse(decode(reply.body))
            if not (target := _target(url, reply)):
                break
            url = target
        raise PageError(f"{url} gave HTTP {reply.status}. Try again later.")


def cached(store: Store, fetch: Callable[[], Page], **recipe: Any) -> Page:
    """The page that `fetch` gave once. If it raises, the next run asks again."""

    def build(folder: Path) -> None:
        page = fetch()
        (folder / "body").write_bytes(page.body)
        write_json(folder / "page.json", {"url": page.url, "charset": page.charset})

    folder = store.entry("pages", version=1, **recipe).ensure(build)
    return Page(body=(folder / "body").read_bytes(), **read_json(folder / "page.json"))


def checked_url(address: str) -> httpx.URL:
    """Raises a PageError for an address that is never fetched."""
    try:
        url = httpx.URL(address)
        is_web = url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        is_web = False
    if not is_web:
        raise PageError(f"'{address}' is not a web address. Give one that starts with https://.")
    if url.userinfo:
        raise PageError(
            f"the address on {url.host} holds a login, which the corpus would record. Remove it."
        )
    if url.host.rstrip(".") in _FOR_HUMANS_ONLY:
        raise PageError(
            f"{url.host} is for human readers and blocks robots. "
            "Use a mirror from https://www.gutenberg.org/MIRRORS.ALL."
        )
    return url.copy_with(fragment=None)


def _target(url: httpx.URL, reply: Reply) -> httpx.URL | None:
    if reply.status not in _REDIRECTS or "Location" not in reply.headers:
        return None
    try:
        return checked_url(str(url.join(reply.headers["Location"])))
    except (PageError, httpx.InvalidURL, ValueError) as error:
        raise PageError(f"{url} redirects where the scraper does not go: {error}") from None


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
