"""Reading what W&B's client writes, and a loopback stand-in for its server."""

import gzip
import json
import re
import struct
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BLOCK, HEADER, ENDS_A_RECORD = 32768, 7, (1, 4)
KEY = "a" * 40


def records(path):
    """A LevelDB log: blocks of chunks, each with a checksum, a length and a kind."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, at, parts = path.read_bytes(), HEADER, b""
    assert data.startswith(b":W&B")
    while at + HEADER <= len(data):
        if (left := BLOCK - at % BLOCK) < HEADER:
            at += left
            continue
        _, length, kind = struct.unpack_from("<IHB", data, at)
        parts, at = parts + data[at + HEADER : at + HEADER + length], at + HEADER + length
        if kind in ENDS_A_RECORD:
            yield Record.FromString(parts)
            parts = b""


def nested(items):
    values = {}
    for item in items:
        *outer, last = item.nested_key or [item.key]
        place = values
        for key in outer:
            place = place.setdefault(key, {})
        place[last] = json.loads(item.value_json)
    return values


class LoggedRun:
    def __init__(self, path):
        kinds = {}
        for record in records(path):
            kind = record.WhichOneof("record_type")
            kinds.setdefault(kind, []).append(getattr(record, kind))
        run, self.kinds, self.folder = kinds["run"][0], kinds, path.parent
        self.name, self.group, self.job = run.display_name, run.run_group, run.job_type
        self.id, self.tags, self.notes = run.run_id, set(run.tags), run.notes
        self.config = {k: v for k, v in nested(run.config.update).items() if k != "_wandb"}
        self.history = [nested(each.item) for each in kinds.get("history", [])]
        self.summary = {key: value for step in self.history for key, value in step.items()}
        self.exit_code = kinds["exit"][0].exit_code
        self.artifacts = {
            each.type: {file.path: Path(file.local_path) for file in each.manifest.contents}
            for each in kinds.get("artifact", [])
            if each.type != "run_table"
        }

    def file(self, key):
        return (self.folder / "files" / self.summary[key]["path"]).read_bytes()

    def table(self, key):
        table = json.loads(self.file(key))
        return [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]

    def curve(self, key, axis="trainer/global_step"):
        return [(step[axis], step[key]) for step in self.history if key in step]


def logged(output, **wanted):
    runs = map(LoggedRun, sorted(output.glob("wandb/*run-*/*.wandb")))
    return [run for run in runs if all(getattr(run, k) == v for k, v in wanted.items())]


@dataclass
class Received:
    runs: dict = field(default_factory=dict)
    history: dict = field(default_factory=dict)
    views: list = field(default_factory=list)
    bodies: list = field(default_factory=list)


class StandIn(ThreadingHTTPServer):
    """Answers as much of W&B's protocol as the client needs. `faults` maps a word of a request to
    an HTTP status, or to "hang"."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.got = f"http://127.0.0.1:{self.server_port}", Received()
        self.faults, self.entity, self.closing = {}, "team", threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, query, given):
        if "upsertBucket" in query:
            name = given.get("name") or given["id"]
            known = {key: value for key, value in given.items() if value is not None}
            run = self.got.runs[name] = self.got.runs.get(name, {}) | known
            project = {"id": "p", "name": run.get("project"), "entity": {"id": "e", "name": "team"}}
            bucket = {"id": name, "name": name, "displayName": run.get("displayName")}
            return {"upsertBucket": {"bucket": bucket | {"project": project}, "inserted": True}}
        if "upsertView" in query:
            self.got.views.append(given)
            return {"upsertView": {"view": {"id": "v", "name": given["name"]}, "inserted": True}}
        if "createRunFiles" in query:
            files = [{"name": n, "uploadUrl": f"{self.url}/upload/{n}"} for n in given["files"]]
            return {"createRunFiles": {"runID": "r", "uploadHeaders": [], "files": files}}
        if "createArtifact(" in query:  # as for one whose files the server already has
            artifact = {"id": "a", "state": "COMMITTED", "artifactSequence": {}}
            return {"createArtifact": {"artifact": artifact}}
        if "viewer" in query:
            return {"viewer": {"id": "u", "entity": self.entity, "username": "u", "flags": "{}"}}
        return {"project": None}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body
        server.got.bodies.append(body)
        request = self.path + body.decode(errors="replace")
        status = next((fault for word, fault in server.faults.items() if word in request), 200)
        if status == "hang":
            server.closing.wait()
            return
        answer = {}
        if status != 200:
            answer = {"errors": [{"message": "refused by the stand-in"}]}
        elif self.path == "/graphql":
            asked = json.loads(body)
            answer = {"data": server.answer(asked["query"], asked.get("variables") or {})}
        elif run := re.search(r"([^/]+)/file_stream", self.path):
            lines = json.loads(body).get("files", {}).get("wandb-history.jsonl", {})
            server.got.history.setdefault(run[1], []).extend(
                map(json.loads, lines.get("content", []))
            )
        reply = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def do_PUT(self):
        self.do_POST()

    def log_message(self, *_):
        pass


@contextmanager
def served(monkeypatch):
    """The client keeps its server and key for a whole process, so it is reset on both sides."""
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    import wandb

    server = StandIn()
    wandb.teardown()
    for name, value in {"BASE_URL": server.url, "API_KEY": KEY, "HTTP_TIMEOUT": "20"}.items():
        monkeypatch.setenv(f"WANDB_{name}", value)
    try:
        yield server
    finally:
        server.close()
        wandb.teardown()
