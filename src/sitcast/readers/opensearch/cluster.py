"""Searches. Only `_search` and scrolling are used: every dialect has them, and read-only rights allow them."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any
from urllib.parse import quote

from sitcast.core import http
from sitcast.core.connections import RemoteError, reaching
from sitcast.core.text import printable
from sitcast.readers.opensearch.settings import OpenSearchSettings
from sitcast.readers.opensearch.slices import FOREVER, Document, Span

PAGE = 5_000
TIMEOUT = 60.0
KEEP_SCROLL = "2m"
_SEARCH = {
    "allow_partial_search_results": "false",
    "preference": "sitcast",  # always the same replicas, since their counts may differ for a moment
    "pre_filter_shard_size": "1",  # a scroll then holds only the shards that its times fall in
}
_ADVICE = {401: "check the login", 403: "the account needs the right to read and scroll the index"}
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
DEEPEST = 100  # levels of JSON that are kept of a reply that is too deep for Python's parser
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"|[][{}]')


class Cluster:
    def __init__(self, source: OpenSearchSettings, floor: int) -> None:
        """Sees the documents that pass the source's query, from the time `floor` on."""
        self._source, self._place = source, http.host_of(source.url)
        self._indices = ",".join(index.strip() for index in source.index)
        self._filters = [self._between(floor, FOREVER)]
        if source.query:
            self._filters.append({"query_string": {"query": source.query}})
        with reaching(self._place, *http.FAULTS):
            self._client = http.client(source.url, source.ca_file, source, TIMEOUT)
            if source.api_key:
                self._client.headers["Authorization"] = f"ApiKey {source.api_key.reveal()}"

    def close(self) -> None:
        self._client.close()

    def counts(self, spans: Sequence[Span], width: int) -> dict[int, int]:
        histogram = {"field": self._source.time_field, "fixed_interval": f"{width}ms", "min_doc_count": 1}
        body = {"size": 0, "query": self._query(spans), "aggs": {"slices": {"date_histogram": histogram}}}
        reply = self._search(body | {"track_total_hits": False})
        buckets = reply.get("aggregations", {}).get("slices", {}).get("buckets", [])
        return {bucket["key"]: bucket["doc_count"] for bucket in buckets}

    def check_time_field(self) -> None:
        """A mistyped field would otherwise look like an index with no documents."""
        field = self._source.time_field
        if self._finds({"match_all": {}}) and not self._finds({"exists": {"field": field}}):
            raise RemoteError(f"{self._place}: no document in {self._indices} has the field {field}; set time_field")

    def documents(self, spans: Sequence[Span], expected: int) -> Iterator[list[Document]]:
        """All in the spans, a page at a time. A scroll is a snapshot, so it needs no order that breaks ties."""
        body = {
            "size": PAGE,
            "query": self._query(spans),
            "sort": ["_doc"],
            "track_total_hits": True,
            "docvalue_fields": [{"field": self._source.time_field, "format": "epoch_millis"}],
        }
        if expected <= PAGE:
            hits = self._search(body)["hits"]
            if len(hits["hits"]) == hits["total"]["value"]:
                yield self._page(hits["hits"])
                return
        yield from self._scroll(body)

    def _finds(self, query: dict[str, Any]) -> bool:
        body = {"size": 1, "_source": False, "track_total_hits": False, "query": query}
        return bool(self._search(body)["hits"]["hits"])

    def _scroll(self, body: dict[str, Any]) -> Iterator[list[Document]]:
        reply = self._search(body, scroll=KEEP_SCROLL)
        left, scroll = reply["hits"]["total"]["value"], reply.get("_scroll_id")
        try:
            while hits := reply["hits"]["hits"]:
                yield self._page(hits)
                left -= len(hits)
                if left <= 0:
                    break
                reply = self._request("POST", "_search/scroll", {"scroll": KEEP_SCROLL, "scroll_id": scroll})
                scroll = reply.get("_scroll_id", scroll)
                self._check_whole(reply)
            if left > 0:
                raise RemoteError(f"{self._place} gave a partial reply: its scroll ended early")
        finally:
            # Without the right to clear it, it expires by itself.
            with suppress(RemoteError):
                self._request("DELETE", "_search/scroll", {"scroll_id": [scroll]})

    def _page(self, hits: list[dict[str, Any]]) -> list[Document]:
        page = []
        for hit in hits:
            if "_source" not in hit:
                raise RemoteError(f"{self._place}: the index {printable(hit['_index'])} does not keep _source")
            text, name = _encode(hit["_source"]), hit["_id"]
            time = int(str(hit["fields"][self._source.time_field][0]).partition(".")[0])
            page.append(Document(time, _digest(f"{hit['_index']}/{name}"), _digest(name + text), text))
        return page

    def _query(self, spans: Sequence[Span]) -> dict[str, Any]:
        ranges = [self._between(*span) for span in spans]
        # The outer range lets the cluster skip whole shards.
        within = [self._between(spans[0][0], spans[-1][1]), {"bool": {"should": ranges}}] if ranges[1:] else ranges
        return {"bool": {"filter": [*self._filters, *within]}}

    def _between(self, start: int, end: int) -> dict[str, Any]:
        bounds = {"gte": start} | ({"lt": end} if end < FOREVER else {})
        return {"range": {self._source.time_field: {**bounds, "format": "epoch_millis"}}}

    def _search(self, body: dict[str, Any], **parameters: str) -> dict[str, Any]:
        reply = self._request("POST", f"{quote(self._indices, safe='*,:')}/_search", body, _SEARCH | parameters)
        self._check_whole(reply)
        if not reply["_shards"].get("total"):
            raise RemoteError(f"{self._place}: no index matches {self._indices}")
        return reply

    def _check_whole(self, reply: dict[str, Any]) -> None:
        if not (isinstance(reply.get("_shards"), dict) and isinstance(reply.get("hits"), dict)):
            raise RemoteError(f"{self._place} did not answer as a search cluster does; check url")
        shards, remote = reply["_shards"], reply.get("_clusters", {})
        missing = shards.get("failed") or shards.get("successful", 0) < shards.get("total", 0)
        if missing or reply.get("timed_out") or any(remote.get(key) for key in ("skipped", "partial", "failed")):
            reason = "it timed out" if reply.get("timed_out") else "some shards did not answer"
            raise RemoteError(f"{self._place} gave a partial reply: {reason}")

    def _request(self, method: str, path: str, body: Any, parameters: dict[str, str] | None = None) -> dict[str, Any]:
        url = f"{self._source.url.rstrip('/')}/{path}"
        with reaching(self._place, *http.FAULTS):
            response = self._client.request(method, url, json=body, params=parameters)
        reply = _parsed(response.content.decode(errors="replace"))
        if not response.is_success:
            # What a server says of a login might quote it.
            raise http.refusal(self._place, response, _ADVICE.get(response.status_code) or _cause(reply.get("error")))
        return reply


def _parsed(text: str) -> dict[str, Any]:
    """Empty unless it is a JSON object."""
    try:
        reply = json.loads(text, strict=False)
    except ValueError:
        return {}
    except RecursionError:  # clusters accept 1,000 levels, and one such document must not stop the source for good
        return _parsed(_shallow(text))
    return reply if isinstance(reply, dict) else {}


def _shallow(text: str) -> str:
    """With null for whatever lies deeper than DEEPEST."""
    kept, start, depth = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[0] in ("[", "{"):
            if depth == DEEPEST:
                kept += [text[start : token.start()], "null"]
                start = len(text)
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
            if depth == DEEPEST:
                start = token.end()
    return "".join(kept) + text[start:]


def _cause(error: Any) -> str:
    if not isinstance(error, dict):
        return ""
    first = (error.get("root_cause") or [error.get("caused_by") or error])[0]
    return printable(first.get("reason") or first.get("type") or "")[:300]


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), signed=True)
