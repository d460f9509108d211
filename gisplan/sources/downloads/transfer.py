"""Requests with bounded retries and a deadline. A reply is whole and checked, or it is an error."""

import os
import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from time import monotonic, sleep
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

import requests
import shapely
import tenacity

from gisplan.errors import DownloadError, InputError
from gisplan.progress import report
from gisplan.sources.files.limits import MAX_DOWNLOAD_MB
from gisplan.sources.geometry.crs import Bounds, describe
from gisplan.storage import cache

Result = TypeVar("Result")

ATTEMPTS = 4
FIRST_WAIT_S = 1.0  # Nominatim allows one request a second
DEADLINE_S = 1200
BUSY = {408, 429, 500, 502, 503, 504}
USER_AGENT = f"gisplan/{version('gisplan')} (flood evacuation planning)"


# For each input: what it is, and how to do without its service.
SUBJECTS = {
    "area": ("the boundary", "Give the area with --bbox or --boundary FILE."),
    "osm": ("the streets", "Give an OpenStreetMap extract, as from Geofabrik, with --osm FILE."),
    "dem": ("the elevation", "Give a DEM with --dem FILE."),
    "population": ("the population", "Give a raster or a table with --population FILE."),
    "land_cover": ("the land cover", "Give it with --land-cover FILE."),
    "buildings": ("the buildings", "Give them with --buildings FILE."),
    "heights": ("the heights of buildings", "Give them with --buildings FILE."),
    "idf": ("the rainfall curve", "Give it with --idf FILE."),
    "rivers": ("the river flood maps", "Give a flood map with --depth."),
}


@dataclass(frozen=True)
class Service:
    """An entry of the catalogue."""

    name: str
    gives: str  # a key of SUBJECTS
    variable: str  # the environment variable that names a mirror, or says "off"
    address: str
    licence: str
    notice: str  # the words with which its makers ask to be credited
    read: Callable[..., Any]  # from a Transfer and a box; None where it has nothing
    covers: tuple[Bounds, ...] = ((-180, -90, 180, 90),)
    silence_s: float = 60
    busy_wait_s: float = 2

    @property
    def credit(self) -> str:
        return self.notice if self.licence in self.notice else f"{self.notice}, {self.licence}"

    @property
    def off(self) -> bool:
        return os.environ.get(self.variable, "").lower() == "off"

    @property
    def mirrored(self) -> bool:
        return bool(os.environ.get(self.variable)) and not self.off

    def reaches(self, bounds: Bounds) -> bool:
        return any(shapely.box(*box).intersects(shapely.box(*bounds)) for box in self.covers)


class UnavailableError(DownloadError):
    """A service gave no usable answer. `cause` says why, in a few words."""

    cause = ""


class NotThereError(UnavailableError):
    """The service answered that it has no such file."""


class PassingError(Exception):
    """Something that another attempt may get past."""

    def __init__(self, cause: str, wait_s: float = 0) -> None:
        super().__init__(cause)
        self.wait_s = wait_s


def kept(key: Sequence[object], suffix: str, write: Callable[[Path], object]) -> Path:
    """An earlier download, or the file that `write` makes. `GISPLAN_REFRESH` asks for it afresh."""
    name = f"download-{cache.content_key(*key)}{suffix}"
    if os.environ.get("GISPLAN_REFRESH", "0") not in {"", "0"} or not cache.find(name):
        with cache.storing(name) as draft:
            write(draft)
    if path := cache.find(name):
        return path
    raise DownloadError("A download was dropped from the full cache. Raise GISPLAN_CACHE_MB.")


class Transfer:
    """All the requests of one download, under one deadline."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.subject, self.instead = SUBJECTS[service.gives]
        if service.off:
            raise InputError(
                f"{service.variable} is off, so {service.name} is not asked. {self.instead}"
            )
        self.url = (os.environ.get(service.variable) or service.address).rstrip("/")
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

    def failure(self, cause: str, kind: type[UnavailableError] = UnavailableError) -> DownloadError:
        """The error that ends this download, with the ways round it."""
        error = kind(
            f"Could not download {self.subject} from {self.host}: {cause}. "
            f"{self.instead} Or try later, or set {self.service.variable} to a mirror."
        )
        error.cause = cause
        return error

    def no_tile(self, bounds: Bounds) -> DownloadError:
        return self.failure(f"it has no tile for {describe(bounds)}, as if it were all sea")

    def _check_status(self, response: requests.Response, **_: Any) -> None:
        """A `requests` hook that stops every reply but a full one or a redirection."""
        status = response.status_code
        if status in (200, 206) or response.is_redirect:
            return
        response.close()
        if status in BUSY:
            asked = response.headers.get("Retry-After", "")
            wait_s = int(asked[:9]) if asked.isdecimal() else self.service.busy_wait_s
            raise PassingError(f"it is busy (HTTP {status})", wait_s)
        if status == 404:
            raise self.failure("it has no such page (HTTP 404)", NotThereError)
        raise self.failure(f"it refused (HTTP {status})")

    def retry(self, attempt: Callable[[], Result]) -> Result:
        """The result of the first attempt that succeeds."""
        growing = tenacity.wait_exponential(FIRST_WAIT_S)

        def wait_s(state: Any) -> float:
            return float(max(growing(state), state.outcome.exception().wait_s))

        def too_late(state: Any) -> bool:
            return monotonic() + wait_s(state) >= self.deadline

        def say(state: Any) -> None:
            cause = state.outcome.exception()
            report(f"Waiting {wait_s(state):.0f} s to ask again for {self.subject}: {cause}")

        retrying = tenacity.Retrying(
            sleep=sleep,
            stop=lambda state: state.attempt_number >= ATTEMPTS or too_late(state),
            wait=wait_s,
            retry=tenacity.retry_if_exception_type(PassingError),
            before_sleep=say,
        )
        try:
            return cast(Result, retrying(self._before_deadline, attempt))
        except tenacity.RetryError as error:
            last = error.last_attempt
            tries = f"after {last.attempt_number} of {ATTEMPTS} tries"
            raise self.failure(f"{last.exception()}, {tries}") from None

    def file(self, url: str, suffix: str, check: Callable[[bytes], object]) -> Path:
        """A cached copy of `url`. `check` raises on a damaged one."""
        return kept([url], suffix, lambda draft: draft.write_bytes(self.body(url, check)))

    def tile(self, url: str, suffix: str, check: Callable[[bytes], object]) -> Path | None:
        """Like `file`, for one of a set in which some do not exist."""
        with suppress(NotThereError):
            return self.file(url, suffix, check)
        return None

    def body(self, url: str, check: Callable[[bytes], object]) -> bytes:
        """The first reply that passes `check`."""

        def checked() -> bytes:
            body, _ = self.request(url)
            try:
                check(body)
            except Exception as error:
                raise PassingError("its reply was damaged, or not what was asked for") from error
            return body

        return self.retry(checked)

    def part(self, url: str, start: int, size: int) -> tuple[bytes, int]:
        """One attempt at some bytes of a file, with the size of the whole."""
        body, headers = self.request(url, span=f"bytes={start}-{start + size - 1}")
        whole = headers.get("Content-Range", "").rpartition("/")[2]
        if len(body) != size or not whole.isdecimal():
            raise PassingError("its reply was cut off")
        return body, int(whole)

    def request(
        self, url: str, form: dict[str, str] | None = None, span: str | None = None
    ) -> tuple[bytes, Any]:
        """One attempt, and the reply's headers. A `form` is posted, and `span` is a Range."""
        ranged = {"Range": span, "Accept-Encoding": "identity"} if span else {}
        with requests.request(
            "POST" if form else "GET",
            url,
            data=form,
            headers={"User-Agent": USER_AGENT, **ranged},
            timeout=self.service.silence_s,
            stream=True,
            hooks={"response": self._check_status},
        ) as response:
            if span and response.status_code != 206:
                raise PassingError("it did not send the part of the file that was asked for")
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
                report(f"Downloading {self.subject}: {len(body) / 1e6:.0f} MB", share)
        return bytes(body), response.headers

    def _before_deadline(self, attempt: Callable[[], Result]) -> Result:
        """Run an attempt in a thread, and give it up at the deadline.

        A socket's timeout bounds neither a name lookup nor a reply that trickles in.
        """
        outcome: queue.Queue[Result | Exception] = queue.Queue()

        def work() -> None:
            try:
                outcome.put(attempt())
            except requests.RequestException as error:
                outcome.put(PassingError(_describe(error)))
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
