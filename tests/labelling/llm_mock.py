"""A loopback stand-in for an OpenAI-compatible service, with the errors that the API documents."""

import json
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from support import EXPRESSIONS, TARGETS

KEY, MODEL = "sk-for-tests-0123456789", "mock"


class Response(NamedTuple):
    status: int | None
    body: object = None
    headers: dict = {}


class Request(NamedTuple):
    time: float
    headers: dict
    body: dict

    @property
    def review(self):
        return self.body["messages"][1]["content"]


def error(status, message, kind="invalid_request_error", code=None, wait="0.001"):
    body = {"error": {"message": message, "type": kind, "param": None, "code": code}}
    return Response(status, body, {"Retry-After": wait} if wait else {})


def completion(content, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return Response(200, {"object": "chat.completion", "choices": [choice], "usage": usage})


def label(target, expression, polarity="positive", category="function", point="整体/好"):
    return dict(locals())


def answer(*labels):
    return json.dumps({"opinions": labels}, ensure_ascii=False)


def by_word_lists(review):
    return answer(
        *(
            label(target, expression, polarity, category, f"{target}/{expression[-1]}")
            for target, category in TARGETS.items()
            for expression, polarity in EXPRESSIONS.items()
            if target + expression in review
        )
    )


class MockLlm(ThreadingHTTPServer):
    """A review first gets the responses in its ``script``, and then what ``respond`` gives."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.script = [], defaultdict(list)
        self.respond = lambda request: by_word_lists(request.review)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that stops hangs up on its other requests."""

    def about(self, review):
        return [request for request in self.requests if request.review == review]

    def response_to(self, path, request):
        self.requests.append(request)
        if path != "/v1/chat/completions":
            return error(404, f"Invalid URL (POST {path})")
        if (key := request.headers.get("authorization", "").removeprefix("Bearer ")) != KEY:
            return error(401, f"Incorrect API key provided: {key}", code="invalid_api_key")
        if request.body["model"] != MODEL:
            return error(404, "The model does not exist", code="model_not_found")
        script = self.script[request.review]
        given = script.pop(0) if script else self.respond(request)
        return completion(given) if isinstance(given, str) else given


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.response_to(self.path, Request(time.monotonic(), headers, body))
        if response.status is None:
            return
        is_raw = isinstance(response.body, bytes)
        content = response.body if is_raw else json.dumps(response.body).encode()
        self.send_response(response.status)
        usual = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (usual | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
