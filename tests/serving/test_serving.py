import json
import subprocess
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import PINGXI, invented_records, python

import pingxi

TEXT = "屏幕很清晰，物流太慢"


@pytest.fixture(scope="module")
def address():
    with subprocess.Popen([*PINGXI, "serve", "--port", "0"], stdout=subprocess.PIPE) as process:
        yield process.stdout.readline().split()[-1].decode()
        process.terminate()


def call(url, body=None, **headers):
    data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    try:
        with urllib.request.urlopen(urllib.request.Request(url, data, headers)) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def test_it_listens_on_loopback_and_is_healthy(address):
    assert address.startswith("http://127.0.0.1:")
    assert json.loads(call(f"{address}/health")[1])["status"] == "ok"
    assert call(f"{address}/health", Host="elsewhere.invalid")[0] == 400


def test_the_hubs_client_can_call_it(address, hub):
    code = """if True:
        import sys
        from huggingface_hub import InferenceClient
        for found in InferenceClient(sys.argv[1]).token_classification(sys.argv[2]):
            print(found["target"]["text"], found.word, found.entity_group, found.start)
    """
    printed = python(code, address, TEXT, env=hub.environment)
    assert printed.splitlines() == ["屏幕 很清晰 positive 2", "物流 太慢 negative 8"]


def test_32_clients_each_get_their_own_answers(address):
    texts = [record["text"] for record in invented_records(200)]
    inputs = [texts[n] if n % 2 else texts[:n] for n in range(200)]
    with ThreadPoolExecutor(32) as pool:
        replies = pool.map(lambda one: call(f"{address}/extract", {"inputs": one}), inputs)
    assert [json.loads(body) for _, body in replies] == list(map(pingxi.extract, inputs))


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"{", 400, "send JSON"),
        ({"inputs": ["好", 5]}, 400, "send JSON"),
        ([], 400, "send JSON"),
        ({"inputs": [""] * 1001}, 413, "1,000 reviews"),
        ({"inputs": "a" * 200_001}, 413, "200,000 characters"),
        (b" " * 4_000_001, 413, "over 4,000,000 bytes"),
    ],
    ids=range(6),
)
def test_a_bad_request_is_told_why(address, body, status, message):
    found, reply = call(address, body)
    assert found == status
    assert message in json.loads(reply)["error"]


def test_a_port_in_use_is_named(address, refusal):
    assert "cannot listen" in refusal("serve", "--no-page", "--port", address.rpartition(":")[2])
