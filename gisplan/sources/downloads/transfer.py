"""Requests with bounded retries and a deadline. A reply is whole and checked, or it is an error."""

import os
import queue
import threading
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from time import monotonic, sleep
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests

from gisplan.errors import DownloadError, InputError
from gisplan.progress import report
from gisplan.sources.geometry.crs import Bounds, describe
from gisplan.sources.limits import MAX_DOWNLOAD_MB
from gisplan.storage import cache

Result = TypeVar("Result")

ATTEMPTS = 4
FIRST_WAIT_S = 1.0  # Nominatim allows one request a second
DEADLINE_S = 1200
BUSY = {408, 429, 500, 502, 503, 504}
USER_AGENT = f"gisplan/{version('gisplan')} (flood evacuation planning)"


@dataclass(frozen=True)
class Service:
    subject: str  # what is being fetched, for messages
    variable: str  # the environment variable that points at a mirror
    default_url: str
    instead: str  # how to do without it
    silence_s: float = 60
    busy_wait_s: float = 2


class PassingError(Exception):
    """Something that another attempt may get past."""

    def __init__(self, cause: str, wait_s: float = 0) -> None:
        super().__init__(cause)
        self.wait_s = wait_s


class NotThereError(Exception):
    """The service answered that it has no such file."""


def cached(name: str) -> Path | None:
    """An earlier download, unless `GISPLAN_REFRESH` asks for everything afresh."""
    return None if os.environ.get("GISPLAN_REFRESH", "0") not in {"", "0"} else cache.find(name)


def stored(name: str) -> Path:
    """The file that was just put in the cache."""
    if path := cache.find(name):
        return path
    raise DownloadError("A download was dropped from the full cache. Raise GISPLAN_CACHE_MB.")


class Transfer:
    """All the requests of one download, under one deadline."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.url = (os.environ.get(service.variable) or service.default_url).rstrip("/")
        try:
            address = urlsplit(self.url)
        except ValueError:
            address = urlsplit("")
        if address.scheme not in {"http", "https"} or not address.hostname:
            raise InputError(f"{service.variable} is not an address. Start it with https://.")
        self.host = address.hostname
        text = os.environ.get("GISPLAN_DOWNLOAD_SECONDS") or str(DEADLINE_S)
        if not text.isdecimal() or not 0 < int(text) < 1_000_000:
            raise InputError(f"GISPLAN_DOWNLOAD_SECONDS is {text!r}. Set it to whole seconds.")
        self.allowed_s = int(text)
        self.deadline = monotonic() + self.allowed_s

    def failure(self, cause: str) -> DownloadError:
        """The error that ends this download, with the ways round it."""
        service = self.service
        return DownloadError(
            f"Could not download {service.subject} from {self.host}: {cause}. "
            f"{service.instead} Or try later, or set {service.variable} to a mirror."
        )

    def no_page(self) -> DownloadError:
        return self.failure("it has no such page (HTTP 404)")

    def no_tile(self, bounds: Bounds) -> DownloadError:
        return self.failure(f"it has no tile for {describe(bounds)}, as if it were all sea")

    def check_status(self, response: requests.Response, **_: Any) -> None:
        """A `requests` hook that stops every reply but a full one or a redirection."""
        status = response.status_code
        if status == 200 or response.is_redirect:
            return
        response.close()
        if status in BUSY:
            asked = response.headers.get("Retry-After", "")
            wait_s = int(asked[:9]) if asked.isdecimal() else self.service.busy_wait_s
            raise PassingError(f"it is busy (HTTP {status})", wait_s)
        raise NotThereError if status == 404 else self.failure(f"it refused (HTTP {status})")

    def retry(self, attempt: Callable[[], Result]) -> Result:
        """The result of the first attempt that succeeds."""
        for number in range(ATTEMPTS):
            try:
                return self._before_deadline(attempt)
            except PassingError as fault:
                cause, wait_s = str(fault), max(fault.wait_s, FIRST_WAIT_S * 2**number)
            except requests.RequestException as error:
                cause, wait_s = _describe(error), FIRST_WAIT_S * 2**number
            if number + 1 == ATTEMPTS or monotonic() + wait_s >= self.deadline:
                break
            report(f"Waiting {wait_s:.0f} s to ask again for {self.service.subject}: {cause}")
            sleep(wait_s)
        raise self.failure(f"{cause}, after {number + 1} of {ATTEMPTS} tries")

    def file(self, url: str, suffix: str, check: Callable[[bytes], object]) -> Path | None:
        """A cached copy of `url`, or None if there is none. `check` raises on a damaged one."""
        name = f"download-{cache.content_key(url)}{suffix}"
        if path := cached(name):
            return path
        try:
            body = self.retry(lambda: self._checked(url, check))
        except NotThereError:
            return None
        with cache.storing(name) as draft:
            draft.write_bytes(body)
        return stored(name)

    def _checked(self, url: str, check: Callable[[bytes], object]) -> bytes:
        body = self._get(url)
        try:
            check(body)
        except Exception as error:
            raise PassingError("its reply was damaged, or not what was asked for") from error
        return body

    def _get(self, url: str) -> bytes:
        with requests.get(
            url,
            headers={"User-Agent": USER_AGENT},
            timeout=self.service.silence_s,
            stream=True,
            hooks={"response": self.check_status},
        ) as response:
            length = response.headers.get("Content-Length", "")
            expected = int(length) if length.isdecimal() else 0
            body = bytearray()
            for chunk in response.iter_content(1 << 16):
                body += chunk
                if max(len(body), expected) > MAX_DOWNLOAD_MB * 1e6:
                    raise self.failure(f"its reply is over the limit of {MAX_DOWNLOAD_MB:,} MB")
                if monotonic() > self.deadline:
                    raise self._late()
                share = min(len(body) / expected, 1) if expected else None
                report(f"Downloading {self.service.subject}: {len(body) / 1e6:.0f} MB", share)
        return bytes(body)

    def _before_deadline(self, attempt: Callable[[], Result]) -> Result:
        """A socket's timeout bounds neither a name lookup nor a reply that trickles in."""
        outcome: queue.Queue[Result | Exception] = queue.Queue()

        def work() -> None:
            try:
                outcome.put(attempt())
            except Exception as error:
                outcome.put(error)

        worker = threading.Thread(target=copy_context().run, args=[work], daemon=True)
        worker.start()
        # Short waits, because Windows does not deliver Ctrl+C during one.
        while worker.is_alive() and monotonic() < self.deadline:
            worker.join(0.1)
        if outcome.empty():
            raise self._late()
        if isinstance(result := outcome.get(), Exception):
            raise result
        return result

    def _late(self) -> DownloadError:
        return self.failure(f"it took more than GISPLAN_DOWNLOAD_SECONDS ({self.allowed_s} s)")


def _describe(error: requests.RequestException) -> str:
    if isinstance(error, requests.exceptions.ProxyError):
        return "the proxy did not let the request through"
    if isinstance(error, requests.exceptions.SSLError):
        return "its certificate is not trusted (REQUESTS_CA_BUNDLE can name yours)"
    if isinstance(error, requests.Timeout) or "timed out" in str(error):
        return "it stopped answering"
    if isinstance(error, requests.ConnectionError):
        return "there is no connection to it"
    return "its reply was cut off"
