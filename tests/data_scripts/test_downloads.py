import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pingxi.data_scripts.corpus import Source
from pingxi.errors import PingxiError


class Flaky(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = self.server.replies.pop(0)
        if status:
            self.send_response(status)
            self.send_header("Content-Length", "4")
            self.end_headers()
            self.wfile.write(body)


@pytest.fixture
def fetch(request):
    def fetched(*replies, **checksum):
        server.replies = list(replies)
        url = f"http://127.0.0.1:{server.server_port}/a.txt"
        checksum = checksum or {"sha256": hashlib.sha256(b"data").hexdigest()}
        return Source(f"{request.node.name}/a.txt", url, **checksum).fetch()

    with HTTPServer(("127.0.0.1", 0), Flaky) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield fetched
        server.shutdown()


def test_a_dropped_refused_or_cut_download_is_tried_again_and_then_kept(fetch, waits):
    assert fetch((None, b""), (503, b"busy"), (200, b"da"), (200, b"data")).read_bytes() == b"data"
    assert waits == [1, 2, 3]
    assert fetch().read_bytes() == b"data"


def test_a_download_that_keeps_failing_names_the_other_way(fetch):
    with pytest.raises(PingxiError, match=r"set PINGXI_DATA to a copy.*503"):
        fetch(*[(503, b"busy")] * 5)


def test_a_file_pinned_by_its_git_blob_is_kept_only_if_it_matches(fetch, waits):
    blob = "6320cd248dd8aeaab759d5871f8781b5c0505172"  # printf data | git hash-object --stdin
    with pytest.raises(PingxiError, match="git blob is not"):
        fetch(*[(200, b"date")] * 5, git_blob=blob)
    assert fetch((200, b"date"), (200, b"data"), git_blob=blob).read_bytes() == b"data"
