"""A loopback server that holds generated rows in the layouts of the public data sets."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

import pandas as pd
from toys import demo

from huaslim.data.tasks.catalog import TASKS

NLI = ("entailment", "neutral", "contradiction")
ROWS = 120


def _file(url):
    pairs = demo()["train"].sample(ROWS, len(url)).texts

    def table(first, second, label, names, **more):
        return pd.DataFrame(
            {
                first: pairs[0],
                second: pairs[1],
                label: [names[n % len(names)] for n in range(ROWS)],
                **more,
            }
        )

    def lines(frame):
        return "".join(f"{json.dumps(row)}\n" for row in frame.to_dict("records")).encode()

    if "/mnli/" in url or "/anli/" in url:
        return table("premise", "hypothesis", "label", range(3), idx=range(ROWS)).to_parquet()
    if "/qqp/" in url:
        return table("question1", "question2", "label", range(2), idx=range(ROWS)).to_parquet()
    if "/paws/" in url:
        return table("sentence1", "sentence2", "label", range(2), id=range(ROWS)).to_parquet()
    if "/hans/" in url:
        more = {"heuristic": "lexical_overlap", "template": [f"temp{n // 10}" for n in range(ROWS)]}
        frame = table(
            "sentence1", "sentence2", "gold_label", ("entailment", "non-entailment"), **more
        )
        return frame.to_csv(sep="\t", index=False).encode()
    if url.endswith("_source_file"):
        return "".join(f"{a}|||{b}\n" for a, b in zip(*pairs, strict=True)).encode()
    if url.endswith("_lbl_file"):
        names = ("SUPPORTS", "REFUTES", "NOT-ENOUGH-INFO")[: 2 + ("train" in url)]
        return "".join(f"{names[n % len(names)]}\n" for n in range(ROWS)).encode()
    if "fever" in url:
        names = ("SUPPORTS", "REFUTES")
        keys = (
            ("evidence_sentence", "claim", "label")
            if "v0.1" in url
            else ("evidence", "claim", "gold_label")
        )
        return lines(
            table(*keys, names, id=[f"{n // 3 + 10}000000{n % 3 + 2}" for n in range(ROWS)])
        )
    if "esnli" in url:
        starred = [["*{}* {}".format(*text.split(" ", 1)) for text in field] for field in pairs]
        more = {
            "Explanation_1": pairs[1],
            "Sentence1_marked_1": starred[0],
            "Sentence2_marked_1": starred[1],
        }
        return (
            table("Sentence1", "Sentence2", "gold_label", NLI, **more).to_csv(index=False).encode()
        )
    return lines(
        table("sentence1", "sentence2", "gold_label", NLI, annotator_labels=[["neutral"]] * ROWS)
    )


def published_files():
    splits = [split for task in TASKS.values() for split in task.splits.values()]
    splits += [split.stand_in[1] for split in splits if split.stand_in]
    urls = [url for split in splits for url in split.published]
    return {url.split(":/", 1)[1]: _file(url) for url in urls}


def _with_own_blobs(split):
    bodies = map(_file, split.published)
    blobs = (sha1(f"blob {len(body)}\0".encode() + body).hexdigest() for body in bodies)
    return replace(split, parallel_files=tuple(blobs))


@contextmanager
def serving(files, cut_short=0, busy=(), tokens=None):
    """Yields the address and the list of requests. The first `cut_short` answers stop half way."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if tokens is not None:
                tokens.append(self.headers["Authorization"])
            if len(requests) <= len(busy):
                self.send_response(busy[len(requests) - 1])
                self.send_header("Retry-After", "7")
                return self.end_headers()
            if self.path not in files:
                return self.send_error(404)
            body = files[self.path]
            self.send_response(200)
            self.send_header("Content-Type", "text/html" if body.startswith(b"<") else "text/plain")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            with suppress(ConnectionError):  # a check hangs up after the headers
                self.wfile.write(body[: len(body) // 2] if len(requests) <= cut_short else body)

        def log_message(self, *_):
            pass

    # The files that are pinned by their checksums are generated here too.
    fever = {name: _with_own_blobs(TASKS["fever"].splits[name]) for name in ("train", "dev")}
    hard = TASKS["esnli"].splits["hard"]
    pinned = replace(hard, checksum=sha256(_file(hard.published[0])).hexdigest())
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        patch.dict(TASKS["esnli"].splits, hard=pinned),
        patch.dict(TASKS["fever"].splits, fever),
    ):
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
