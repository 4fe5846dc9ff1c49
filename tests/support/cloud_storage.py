"""A loopback stand-in for Cloud Storage: the part of its JSON API that gcsfs, TensorStore and Orbax use.

It has no folders, and no way to copy or rename. Any request for those, or for credentials, goes into `unexpected`.
"""

import contextlib
import http.server
import itertools
import json
import re
import threading
import urllib.parse
from typing import NamedTuple

import fsspec.config
import pytest
from etils import epath

BUCKET = "stand-in"
TIME = "2026-01-01T00:00:00.000Z"


class Object(NamedTuple):
    content: bytes
    generation: int


class Reply(NamedTuple):
    status: int
    body: bytes | dict = b""
    headers: tuple = ()


def refusal(status, message):
    return Reply(status, {"error": {"code": status, "message": message}})


class Storage(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.objects, self.unexpected = {}, []
        self.downloads = []  # The objects' names, in order.
        self.refuse_writes = None  # A pattern for names whose upload fails, as if a quota were used up.
        self.lock, self._uploads, self._numbers = threading.Lock(), {}, itertools.count(1)

    def new_folder(self):
        return epath.Path(f"gs://{BUCKET}/folder-{next(self._numbers)}")

    def environment(self):
        """Sends every client here, and gives none of them a reason or a way to look for credentials elsewhere."""
        return {
            **dict.fromkeys(("STORAGE_EMULATOR_HOST", "TENSORSTORE_GCS_HTTP_URL"), f"http://{self.address}"),
            **dict.fromkeys(("GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"), self.address),
            **dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1"),
            "NO_GCE_CHECK": "true",
            "GOOGLE_APPLICATION_CREDENTIALS": "/no/credentials",  # Orbax's gRPC client gives up at this.
            "GOOGLE_AUTH_TOKEN_FOR_TESTING": "none",  # TensorStore's.
            "TENSORSTORE_GCS_BACKEND": "gcs",
            "FSSPEC_GCS": '{"token": "anon"}',
            "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",  # It speaks gRPC.
            "GCSFS_NO_TELEMETRY": "1",  # It probes the metadata server.
        }

    def handle_error(self, request, address):
        """Tests kill clients in mid-request."""

    def answer(self, method, path, query, headers, body):
        if session := re.fullmatch(r"/session/(\d+)", path):
            return self._continue_upload(int(session[1]), method, headers, body)
        route = re.fullmatch(r"(/upload|/download)?/storage/v1/b/([^/]+)(/o/?)?([^/]*)", path)
        if route and route[2] != BUCKET:
            return refusal(404, "The specified bucket does not exist.")
        name = urllib.parse.unquote(route[4]) if route else ""
        match route and (method, route[1] == "/upload", bool(route[3]), bool(name)):
            case ("GET", False, False, False):
                return Reply(200, {"kind": "storage#bucket", "name": BUCKET})
            case ("GET", False, True, False):
                return self._list(query)
            case ("GET", False, True, True):
                return self._get(name, query, headers)
            case ("DELETE", False, True, True):
                found = name in self.objects
                return self._unmet(name, query) or (self.objects.pop(name) and Reply(204) if found else self._missing())
            case ("POST", True, True, False):
                return self._upload(query, headers, body)
        self.unexpected.append(f"{method} {path}")
        return refusal(400, "The stand-in does not do this.")

    def _missing(self):
        return refusal(404, "No such object.")

    def _unmet(self, name, query):
        generation = str(self.objects[name].generation if name in self.objects else 0)
        if query.get("ifGenerationMatch", generation) != generation:
            return refusal(412, "Precondition Failed")
        return Reply(304) if query.get("ifGenerationNotMatch") == generation else None

    def _describe(self, name):
        content, generation = self.objects[name]
        sizes = {"size": str(len(content)), "generation": str(generation), "metageneration": "1"}
        return {"kind": "storage#object", "bucket": BUCKET, "name": name, "timeCreated": TIME, "updated": TIME, **sizes}

    def _list(self, query):
        prefix, items, folders = query.get("prefix", ""), [], set()
        for name in sorted(self.objects):
            if name.startswith(prefix) and query.get("startOffset", "") <= name < query.get("endOffset", "\U0010ffff"):
                head, slash, _ = name.removeprefix(prefix).partition("/")
                if slash and query.get("delimiter"):
                    folders.add(f"{prefix}{head}/")
                else:
                    items.append(self._describe(name))
        return Reply(200, {"kind": "storage#objects", "items": items, "prefixes": sorted(folders)})

    def _get(self, name, query, headers):
        if name not in self.objects:
            return self._missing()
        if (unmet := self._unmet(name, query)) or query.get("alt") != "media":
            return unmet or Reply(200, self._describe(name))
        content, generation = self.objects[name]
        self.downloads.append(name)
        stamp = ("x-goog-generation", generation), ("x-goog-metageneration", 1)
        if not (span := re.fullmatch(r"bytes=(\d*)-(\d*)", headers.get("Range", ""))):
            return Reply(200, content, stamp)
        rows = range(len(content))
        rows = rows[int(span[1]) : int(span[2] or len(content)) + 1] if span[1] else rows[-int(span[2]) :]
        if not rows:
            return refusal(416, "Request range not satisfiable")
        sent = "Content-Range", f"bytes {rows[0]}-{rows[-1]}/{len(content)}"
        return Reply(206, content[rows.start : rows.stop], (*stamp, sent))

    def _upload(self, query, headers, body):
        if query["uploadType"] == "media":
            return self._store(query["name"], body, query)
        if query["uploadType"] == "multipart":
            boundary = re.search(r'boundary="?([^";]+)', headers["Content-Type"])[1].encode()
            description, content = (part.partition(b"\n\n")[2][:-1] for part in body.split(b"--" + boundary)[1:3])
            return self._store(json.loads(description)["name"], content, query)
        self._uploads[number := next(self._numbers)] = json.loads(body)["name"], bytearray(), query
        return Reply(200, headers=(("Location", f"http://{self.address}/session/{number}"),))

    def _continue_upload(self, number, method, headers, body):
        if method == "DELETE":
            self._uploads.pop(number, None)
            return Reply(204)
        name, content, query = self._uploads[number]
        content += body
        if headers["Content-Range"].rpartition("/")[2] != str(len(content)):
            return Reply(308, headers=(("Range", f"bytes=0-{len(content) - 1}"),))
        del self._uploads[number]
        return self._store(name, bytes(content), query)

    def _store(self, name, content, query):
        if self.refuse_writes and re.search(self.refuse_writes, name):
            return refusal(403, "The quota is used up.")
        if unmet := self._unmet(name, query):
            return unmet
        self.objects[name] = Object(content, next(self._numbers))
        return Reply(200, self._describe(name))


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def respond(self):
        url, length = urllib.parse.urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:
            return
        with self.server.lock:
            reply = self.server.answer(
                self.command, url.path, dict(urllib.parse.parse_qsl(url.query)), self.headers, body
            )
        is_json = isinstance(reply.body, dict)
        content = json.dumps(reply.body).encode() if is_json else reply.body
        self.send_response(reply.status)
        kind = "application/json" if is_json else "application/octet-stream"
        for header in (*reply.headers, ("Content-Length", len(content)), ("Content-Type", kind)):
            self.send_header(*map(str, header))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        """Requests are too many to print."""


@contextlib.contextmanager
def serve():
    """Runs a stand-in and points this process and its children at it. Clients remember it, so use one per process."""
    with Storage() as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment().items():
            patch.setenv(name, value)
        patch.setitem(fsspec.config.conf, "gcs", {"token": "anon"})  # It has read the environment already.
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
