"""Where the scraper may go: addresses, redirects and robots.txt."""

import httpx
from protego import Protego

from datamodules.decoding import decode
from datamodules.scraping.client import ROBOT_NAME, Client, Reply
from datamodules.scraping.page import Page, PageError

_FOR_HUMANS_ONLY = ("gutenberg.org", "www.gutenberg.org", "m.gutenberg.org")
_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 5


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
                self._robots[address] = PageError(f"the site's rules are unknown: {error}")
        if isinstance(rules := self._robots[address], PageError):
            raise rules
        if not rules.can_fetch(str(url), ROBOT_NAME):
            raise PageError(f"{address} forbids robots to fetch {url}. Use another site.")
        rate = rules.request_rate(ROBOT_NAME)
        spacing = rate.seconds / rate.requests if rate and rate.requests else 0
        return max(spacing, rules.crawl_delay(ROBOT_NAME) or 0)

    def _rules(self, url: httpx.URL) -> Protego:
        for _ in range(_MOST_REDIRECTS + 1):
            reply = self._client.get(url)
            if 200 <= reply.status < 300 or 400 <= reply.status < 500:  # 4xx: it has no rules
                return Protego.parse(decode(reply.body))
            if not (target := _target(url, reply)):
                break
            url = target
        raise PageError(f"{url} gave HTTP {reply.status}. Try again later.")


def _target(url: httpx.URL, reply: Reply) -> httpx.URL | None:
    if reply.status not in _REDIRECTS or "Location" not in reply.headers:
        return None
    try:
        return checked_url(str(url.join(reply.headers["Location"])))
    except (PageError, httpx.InvalidURL, ValueError) as error:
        raise PageError(f"{url} redirects where the scraper does not go: {error}") from None
