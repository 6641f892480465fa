"""As much of Elasticsearch's search API as the source uses, written from its reference. It refuses anything else."""

import json
from collections import Counter
from fnmatch import fnmatch
from itertools import count
from urllib.parse import parse_qs, urlsplit

from opensearch.documents import millis

WHOLE = {"timed_out": False, "_shards": {"total": 3, "successful": 3, "skipped": 0, "failed": 0}}


class StandIn:
    def __init__(self):
        self.index, self.documents, self.scrolls, self._numbers = "alerts-*", {}, {}, count()
        self.spoil = lambda request, reply: None  # may change the reply, or return another answer
        self.served = 0

    def put(self, documents, index="a"):
        for name, document in documents.items():
            self.documents[f"alerts-{index}", name] = (millis(document["@timestamp"]), document)

    def delete(self, names, index="a"):
        for name in names:
            del self.documents[f"alerts-{index}", name]

    def __call__(self, request):
        url = urlsplit(request.path)
        if request.method == "DELETE":
            assert url.path == "/_search/scroll"
            self.scrolls.pop(*request.body["scroll_id"])
            reply = {"succeeded": True}
        elif url.path == "/_search/scroll":
            reply = self._page(*self.scrolls.pop(request.body["scroll_id"]), scroll=True)
        else:
            pattern, action = url.path.strip("/").split("/")
            assert action == "_search"
            reply = self._search(pattern, request.body, "scroll" in parse_qs(url.query))
        reply = json.loads(json.dumps(reply))
        return self.spoil(request, reply) or (200, {"X-Elastic-Product": "Elasticsearch"}, json.dumps(reply).encode())

    def _search(self, pattern, body, scroll):
        assert body.keys() <= {"size", "query", "aggs", "sort", "track_total_hits", "docvalue_fields", "_source"}
        assert body["size"] <= 10_000
        indices = {index for index, _ in self.documents if fnmatch(index, pattern)}
        if not indices:
            return {"timed_out": False, "_shards": {"total": 0, "successful": 0, "failed": 0}, "hits": {"hits": []}}
        wanted = _test(body["query"])
        found = [(*key, *value) for key, value in self.documents.items() if key[0] in indices and wanted(*value)]
        if "aggs" not in body:
            return self._page(found[::-1], len(found), body["size"], scroll)
        width = int(body["aggs"]["slices"]["date_histogram"]["fixed_interval"].removesuffix("ms"))
        counts = Counter(time - time % width for _, _, time, _ in found)
        assert len(counts) <= 65_535
        buckets = [{"key": key, "doc_count": number} for key, number in sorted(counts.items())]
        return WHOLE | {"hits": {"hits": []}, "aggregations": {"slices": {"buckets": buckets}}}

    def _page(self, found, total, size, scroll):
        hits = [
            {"_index": index, "_id": name, "_source": document, "fields": {"@timestamp": [str(time)]}}
            for index, name, time, document in found[:size]
        ]
        self.served += len(hits)
        reply = WHOLE | {"hits": {"total": {"value": total, "relation": "eq"}, "hits": hits}}
        if scroll:
            reply["_scroll_id"] = str(next(self._numbers))
            self.scrolls[reply["_scroll_id"]] = (found[size:], total, size)
        return reply


def _test(query):
    [(kind, terms)] = query.items()
    if kind == "bool":
        [(joint, clauses)] = terms.items()
        assert len(clauses) <= 1024
        tests, join = [_test(clause) for clause in clauses], {"filter": all, "should": any}[joint]
        return lambda time, document: join(test(time, document) for test in tests)
    if kind == "range":
        [(field, bounds)] = terms.items()
        assert bounds["format"] == "epoch_millis"
        return lambda time, document: field in document and bounds["gte"] <= time < bounds.get("lt", time + 1)
    if kind == "query_string":
        field, value = terms["query"].split(":")
        return lambda time, document: document.get(field) == value
    return {"match_all": lambda *_: True, "exists": lambda _, document: terms["field"] in document}[kind]
