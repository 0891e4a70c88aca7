"""The official client, set up from the settings, with its failures put into plain words."""

import logging
import ssl
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import certifi
import msgspec
from opensearchpy import JSONSerializer, OpenSearch, exceptions, helpers

from catalog.errors import Unavailable, UserError
from catalog.settings.opensearch import OpenSearchSettings

Json = dict[str, Any]

SLOW_SECONDS = 300  # for writes, and for the rare reads that cover the whole index
# A shard that moves, or an index that is swapped out, fails the searches that are under way.
_READ_PAUSES = (0.02, 0.1, 0.4, 1.0)
_BULK_BYTES = 5_000_000
_BULK_RETRIES = 8
_FIRST_BULK_PAUSE_SECONDS = 0.5
_CONNECTIONS_PER_NODE = 32
# Shorter outages are restarts, which cost far less to wait for than a rebuild.
_LOST_AFTER_SECONDS = 300

# The client logs a traceback for each failed attempt, even one that the next node makes good.
logging.getLogger("opensearch").setLevel(logging.ERROR)


class _Incomplete(Exception):
    pass


class _Serializer(JSONSerializer):
    def loads(self, s: str) -> Any:
        return msgspec.json.decode(s)

    def dumps(self, data: Any) -> Any:
        return data if isinstance(data, str) else msgspec.json.encode(data).decode()


class Cluster:
    def __init__(self, settings: OpenSearchSettings) -> None:
        urls = _urls(settings.url)
        self.timeout = settings.timeout_seconds
        self.client = OpenSearch(
            urls,
            http_auth=(settings.username, settings.password) if settings.username else None,
            ssl_context=_tls(settings) if any(u.startswith("https") for u in urls) else None,
            serializer=_Serializer(),
            timeout=self.timeout,
            pool_maxsize=_CONNECTIONS_PER_NODE,
            # One try for each node, and at least two, since a kept connection may have closed.
            max_retries=max(len(urls) - 1, 1),
            retry_on_timeout=len(urls) > 1,
            retry_on_status=(502, 504),
            dead_timeout=5,
        )
        weakref.finalize(self, self.client.close)

    def search(self, index: str, body: Json, *, is_slow: bool = False) -> Json:
        """A reply from every shard, or `Unavailable`."""
        seconds = max(SLOW_SECONDS, self.timeout) if is_slow else self.timeout

        def ask() -> Json:
            reply: Json = self.client.search(
                index=index,
                body={**body, "timeout": f"{seconds * 1000:.0f}ms"},
                params={"allow_partial_search_results": "false", "request_timeout": seconds},
            )
            if reply["timed_out"]:
                raise Unavailable("OpenSearch did not finish the search in time.")
            if reply["_shards"]["successful"] != reply["_shards"]["total"]:
                raise _Incomplete
            return reply

        return _read(ask)

    def term_vectors(self, index: str, requests: list[Json]) -> list[Json]:
        def ask() -> Json:
            reply: Json = self.client.mtermvectors(index=index, body={"docs": requests})
            if any("error" in each for each in reply["docs"]):
                raise _Incomplete
            return reply

        return list(_read(ask)["docs"])

    def get(self, index: str, id: str, *, source: bool = True) -> Json | None:
        """None if there is no such document, or no such index."""

        def ask() -> Json:
            reply: Json = self.client.get(index=index, id=id, _source=source, ignore=404)
            if not (isinstance(reply, dict) and ("found" in reply or "error" in reply)):
                raise exceptions.SerializationError
            # An alias that led to an index which has just gone leads to another by now.
            if reply.get("error", {}).get("index", index) != index:
                raise _Incomplete
            return reply

        reply = _read(ask)
        return reply if reply.get("found") else None

    def write(self, alias: str, actions: Iterable[Json]) -> None:
        """Returns once every action is durable. Waits longer each time the cluster says 429."""
        with explained():
            for _, failure in helpers.streaming_bulk(
                self.client,
                actions,
                chunk_size=2000,
                max_chunk_bytes=_BULK_BYTES,
                max_retries=_BULK_RETRIES,
                initial_backoff=_FIRST_BULK_PAUSE_SECONDS,  # type: ignore[arg-type]
                max_backoff=30,
                raise_on_error=False,
                yield_ok=False,
                index=alias,
                # Or a write to an index that has been removed would make a new, unmapped one.
                require_alias=True,
                request_timeout=SLOW_SECONDS,
            ):
                [item] = failure.values()
                if error := item.get("error"):  # deleting what is not there has none
                    raise Unavailable(f"OpenSearch refused product {item['_id']}: {_why(error)}.")

    def has_lost(self, index: str) -> bool:
        """Whether some shard has had no copy on any node for a long time."""
        # Asked after a failure, which tells the operator more than a second one would.
        with suppress(Unavailable, TypeError), explained():
            shards = self.client.cat.shards(
                index=index, format="json", h="prirep,state,unassigned.for", time="s"
            )
            return any(
                (shard["prirep"], shard["state"]) == ("p", "UNASSIGNED")
                and float(shard["unassigned.for"]) >= _LOST_AFTER_SECONDS
                for shard in shards
            )
        return False


def _read(ask: Callable[[], Json]) -> Json:
    with explained():
        for pause in _READ_PAUSES:
            try:
                return ask()
            except _Incomplete:
                pass
            except exceptions.TransportError as error:
                if error.status_code not in (404, 429, 500, 503) or _is_too_complex(error):
                    raise
            time.sleep(pause)
        return ask()


@contextmanager
def explained() -> Iterator[None]:
    """These messages reach logs and the records of jobs, so they hold no credentials."""
    try:
        yield
    except _Incomplete as error:
        raise Unavailable("OpenSearch could answer from only a part of the index.") from error
    except exceptions.SSLError as error:
        raise Unavailable(
            "There is no trusted TLS connection to OpenSearch. Check `url`, `ca_file` and"
            " `certificate_file` under [opensearch]."
        ) from error
    except exceptions.ConnectionTimeout as error:
        raise Unavailable("OpenSearch did not answer in time.") from error
    except exceptions.ConnectionError as error:
        raise Unavailable("OpenSearch cannot be reached.") from error
    except (exceptions.AuthenticationException, exceptions.AuthorizationException) as error:
        raise Unavailable(
            f"OpenSearch denied access ({error.status_code}). Check `username` and `password` under"
            " [opensearch], that user's rights, and that the index is not blocked."
        ) from error
    except exceptions.TransportError as error:
        if _is_too_complex(error):
            raise UserError("The query has too many words or wildcards. Shorten it.") from error
        cause = error.info.get("error") if isinstance(error.info, dict) else None
        why = _why(cause) if isinstance(cause, dict) else f"status {error.status_code}"
        raise Unavailable(f"OpenSearch failed: {why}.") from error
    except (exceptions.SerializationError, msgspec.DecodeError) as error:
        raise Unavailable("What answers at `url` under [opensearch] is not OpenSearch.") from error


def _is_too_complex(error: exceptions.TransportError) -> bool:
    return "maxClauseCount" in str(error.info)


def _why(error: Json) -> str:
    cause = (error.get("root_cause") or [error])[0]
    return f"{cause.get('type')} ({str(cause.get('reason'))[:300]})"


def _urls(text: str) -> list[str]:
    urls = [url.strip() for url in text.split(",") if url.strip()]
    try:
        parts = [urlsplit(url) for url in urls]
        if parts and all(
            p.scheme in ("http", "https") and p.hostname and p.port != 0 for p in parts
        ):
            return urls
    except ValueError:
        pass
    raise UserError(
        "`url` under [opensearch] (SPECSEEK_OPENSEARCH_URL) must be an address such as"
        " http://127.0.0.1:9200, or several with commas between."
    )


def _tls(settings: OpenSearchSettings) -> ssl.SSLContext:
    name = "ca_file"
    try:
        context = ssl.create_default_context(cafile=settings.ca_file or certifi.where())
        name = "certificate_file"
        if settings.certificate_file:
            context.load_cert_chain(settings.certificate_file)
    except OSError as error:
        raise UserError(f"Cannot use `{name}` under [opensearch]: {error.strerror}") from error
    return context
