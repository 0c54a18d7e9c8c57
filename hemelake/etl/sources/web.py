"""Polite HTTP: time-outs, retries with back-off, and respect for Retry-After."""

import gzip
import io
import time
import zlib
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from netrc import NetrcParseError

import httpx
import tenacity

from hemelake.errors import SourceError
from hemelake.lake.settings import Downloads

_CONNECT_SECONDS = 4
_MAX_WAIT_SECONDS = 600
_MAX_BYTES = 2**30


class UnreachableError(SourceError):
    """No connection could be made."""


class _PassingError(SourceError):
    """Worth another try."""


class Web:
    """Safe to share between threads. A Retry-After pauses every request to that host."""

    def __init__(self, settings: Downloads) -> None:
        self._settings = settings
        self._quiet_until: dict[str, float] = {}
        self._has_answered: set[str] = set()
        self._client = httpx.Client(
            headers={"User-Agent": f"hemelake/{version('hemelake')}"},
            timeout=httpx.Timeout(settings.timeout_seconds, connect=_CONNECT_SECONDS),
            follow_redirects=True,
            auth=_logins(),
        )

    def close(self) -> None:
        self._client.close()

    def get(
        self, url: str, check: Callable[[bytes], object], parameters: dict[str, str] | None = None
    ) -> bytes:
        """`check` raises ValueError for a reply of the wrong shape, which counts as a failed try."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PassingError),
            stop=tenacity.stop_after_attempt(self._settings.attempts),
            wait=tenacity.wait_exponential(multiplier=0.5, max=30),
            reraise=True,
        )
        return retrying(self._try, url, check, parameters)

    def _try(
        self, url: str, check: Callable[[bytes], object], parameters: dict[str, str] | None
    ) -> bytes:
        host = httpx.URL(url).host
        time.sleep(max(self._quiet_until.get(host, 0) - time.monotonic(), 0))
        # A reply that drips in never trips the time-out of a single read.
        deadline = time.monotonic() + 10 * self._settings.timeout_seconds
        body = io.BytesIO()
        try:
            with self._client.stream("GET", url, params=parameters) as reply:
                self._has_answered.add(host)
                status = f"{url} answered {reply.status_code} {reply.reason_phrase}"
                if reply.status_code in (408, 429) or reply.is_server_error:
                    until = time.monotonic() + _seconds(reply.headers.get("Retry-After", "0"))
                    self._quiet_until[host] = max(until, self._quiet_until.get(host, 0))
                    raise _PassingError(status)
                if not reply.is_success:
                    raise SourceError(status)
                for chunk in reply.iter_bytes():
                    body.write(chunk)
                    if body.tell() > _MAX_BYTES or time.monotonic() > deadline:
                        raise SourceError(f"{url} sent a reply that did not end")
            check(body.getvalue())
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            # With no network at all, the user should hear at once.
            kind = _PassingError if host in self._has_answered else UnreachableError
            raise kind(f"cannot reach {url} ({error})") from error
        except httpx.HTTPError as error:
            raise _PassingError(f"{url} failed ({type(error).__name__}: {error})") from error
        except ValueError as error:
            raise _PassingError(f"{url} sent the wrong thing ({error})") from error
        return body.getvalue()


def _logins() -> httpx.Auth | None:
    try:
        return httpx.NetRCAuth()
    except (OSError, NetrcParseError):  # a mirror that needs a login will say so
        return None


def check_gzip(body: bytes) -> None:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as stream:
            if not stream.read(1):
                raise ValueError("an empty file")
            while stream.read(2**22):
                pass
    except (EOFError, OSError, zlib.error) as error:
        raise ValueError(f"not a whole gzip file: {error}") from error


def _seconds(retry_after: str) -> float:
    try:
        if retry_after.isdigit():
            wait = float(retry_after)
        else:
            wait = (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0
    return min(wait, _MAX_WAIT_SECONDS)
