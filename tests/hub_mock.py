"""A loopback stand-in for the Hub, which the real client can push to and load from."""

import base64
import hashlib
import json
import os
import re
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from support import snippets

TOKEN = "hf_for_tests"
_API = re.compile(r"/api/(models|datasets|spaces)/([^/]+/[^/]+)/?([^/]*)/?[^/]*/?(.*)")
_FILE = re.compile(r"/(?:(datasets|spaces)/)?([^/]+/[^/]+)/resolve/[^/]+/(.+)")


@dataclass
class Repository:
    private: bool
    files: dict = field(default_factory=dict)
    commits: int = 0

    @property
    def sha(self):
        return hashlib.sha1(str(self.commits).encode()).hexdigest()


class MockHub(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.home, self.address = home, f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.blobs, self.requests = {}, {}, []
        self.drops_commits, self.has_paid_plan = False, True
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
            "HF_ENDPOINT": self.address,
            "HF_HOME": str(home),
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "NO_PROXY": "127.0.0.1",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def run(self, *command, cwd=None, **changes):
        environment = {k: v for k, v in (self.environment | changes).items() if v is not None}
        return subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True)

    def snippet_files(self, name, kind="models"):
        blocks = snippets(self.repositories[kind, name].files["README.md"].decode())
        paths = [self.home / f"{name.replace('/', '-')}-{n}.py" for n in range(len(blocks))]
        for path, block in zip(paths, blocks, strict=True):
            path.write_text(block, encoding="utf-8")
        return list(map(str, paths))


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def route(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.requests.append(path)
        if self.command == "PUT":
            hub.blobs[hashlib.sha256(body).hexdigest()] = body
            return self.send({})
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.send({"error": "Invalid credentials"}, 401)
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        if path == "/api/validate-yaml":
            return self.send({"errors": [], "warnings": []})
        if path.endswith("/objects/batch"):
            upload = {"actions": {"upload": {"href": f"{hub.address}/blob"}}}
            return self.send({"objects": [one | upload for one in json.loads(body)["objects"]]})
        found = _API.fullmatch(path) or _FILE.fullmatch(path)
        repository = found and hub.repositories.get((found[1] or "models", found[2]))
        if not repository:
            return self.send({"error": "Not found"}, 404, X_Error_Code="RepoNotFound")
        if found.re is _API:
            return self.api(repository, found[2], found[3], found[4], body)
        return self.file(repository, found[3])

    do_GET = do_HEAD = do_POST = do_PUT = route  # noqa: N815

    def create(self, request):
        key = f"{request.get('type') or 'model'}s", f"{request['organization']}/{request['name']}"
        if request["organization"] != "team":
            return self.send({"error": "You may not create under this namespace"}, 403)
        if request.get("sdk") in ("gradio", "docker") and not self.server.has_paid_plan:
            return self.send({"error": "Gradio and Docker Spaces require a subscription"}, 402)
        status = 409 if key in self.server.repositories else 200
        private = bool(request.get("private")) or request.get("visibility") == "private"
        self.server.repositories.setdefault(key, Repository(private))
        prefix = "" if key[0] == "models" else f"/{key[0]}"
        return self.send({"url": f"{self.server.address}{prefix}/{key[1]}"}, status)

    def api(self, repository, name, action, inner, body):
        files = repository.files
        if action == "preupload":
            modes = [
                {"path": f["path"], "uploadMode": "lfs" if f["size"] > 99_999 else "regular"}
                for f in json.loads(body)["files"]
            ]
            return self.send({"files": [mode | {"shouldIgnore": False} for mode in modes]})
        if action == "commit":
            return self.commit(repository, name, body)
        if action in ("tree", "paths-info"):
            entries = [
                {"type": "file", "path": path, "size": len(content), "oid": repository.sha}
                for path, content in files.items()
                if path.startswith(inner)
            ]
            if not entries:
                return self.send({"error": "Not found"}, 404, X_Error_Code="EntryNotFound")
            return self.send(entries)
        siblings = [{"rfilename": path} for path in files]
        facts = {"id": name, "sha": repository.sha, "private": repository.private}
        return self.send(facts | {"siblings": siblings})

    def commit(self, repository, name, body):
        if self.server.drops_commits:
            return self.connection.close()
        for line in map(json.loads, body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                repository.files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                repository.files[value["path"]] = self.server.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del repository.files[value["path"]]
        repository.commits += 1
        address = f"{self.server.address}/{name}/commit/{repository.sha}"
        return self.send({"commitUrl": address, "commitOid": repository.sha})

    def file(self, repository, path):
        if (content := repository.files.get(path)) is None:
            missing = {"X_Error_Code": "EntryNotFound", "X_Repo_Commit": repository.sha}
            return self.send({"error": "Not found"}, 404, **missing)
        tag = hashlib.sha256(content).hexdigest()
        return self.send(content, ETag=f'"{tag}"', X_Repo_Commit=repository.sha)
