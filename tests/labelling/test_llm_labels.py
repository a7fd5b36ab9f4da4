"""pingxi label, through the real client, against a loopback service."""

import json
import logging
import os
import signal
import subprocess
import threading
from itertools import pairwise
from pathlib import Path

import pytest
from llm_mock import KEY, MODEL, MockLlm, Response, answer, by_word_lists, completion, error, label
from support import PINGXI, invented_records, python, read_csv, read_records, save_table, words

from pingxi.labelling.user_labels import read_labelled

REVIEWS = ["😀屏幕很好，电池太差", "刚收到，还没有用", "=客服一般\n物流很好"]
FIRST = REVIEWS[0]
MANY = list(dict.fromkeys(record["text"] for record in invented_records(30)))
NO_CREDIT = error(429, "No credit", "insufficient_quota", "credit_balance_exhausted", wait=None)


@pytest.fixture
def llm(monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("PINGXI_LLM_KEY", KEY)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("openai._base_client.MAX_RETRY_DELAY", 0.001)
    caplog.set_level(logging.INFO, "pingxi")
    with MockLlm() as mock:
        yield mock


def command(llm, *more, reviews=REVIEWS, output="labels.jsonl"):
    save_table(
        Path("reviews.csv"), [("评价内容", "手机号"), *((text, "PRIVATE") for text in reviews)]
    )
    return "label", "reviews.csv", "--llm", llm.url, "--llm-model", MODEL, "-o", output, *more


def labelled_texts():
    return [record["text"] for record in read_records(Path("labels.jsonl"))]


def failures():
    return {row["text"]: row["reason"] for row in read_csv(Path("labels.failed.csv"))}


def test_train_reads_every_format_and_each_review_is_paid_for_once(llm, run):
    for name in ("labels.jsonl", "labels.xlsx", "labels.csv"):
        assert run(*command(llm, reviews=[*REVIEWS, "", FIRST], output=name))[0] == 0
        assert read_labelled(Path(name)) == read_records(Path("labels.jsonl"))
    records = read_records(Path("labels.jsonl"))
    assert [record["text"] for record in records] == REVIEWS
    assert words(records[0]["opinions"]) == [
        ("屏幕", "很好", "positive"),
        ("电池", "太差", "negative"),
    ]
    assert [opinion["point"] for opinion in records[0]["opinions"]] == ["屏幕/好", "电池/差"]
    assert records[1]["opinions"] == []
    assert [len(llm.about(text)) for text in REVIEWS] == [1, 1, 1]
    assert not Path("labels.failed.csv").exists()


def test_the_labelling_tools_get_tasks_that_come_back_whole(llm, run):
    run(*command(llm))
    records = read_records(Path("labels.jsonl"))
    assert run(*command(llm, "--to", "label-studio", output="labels.json"))[0] == 0
    tasks = json.loads(Path("labels.json").read_bytes())
    submitted = [task | {"annotations": task["predictions"]} for task in tasks]
    Path("export.json").write_text(json.dumps(submitted))
    assert read_labelled(Path("export.json")) == records
    assert '<Choice value="packaging"' in Path("labels.config.xml").read_text("utf-8")
    assert run(*command(llm, "--to", "doccano", output="doccano.jsonl"))[0] == 0
    for found, record in zip(read_labelled(Path("doccano.jsonl")), records, strict=True):
        assert found["opinions"] == record["opinions"]


def test_each_of_a_rows_review_columns_is_a_review(llm, run):
    arguments = command(llm, "--column", "初评", "--column", "追评")
    save_table(Path("reviews.csv"), [("初评", "追评"), REVIEWS[:2], (REVIEWS[2], "")])
    assert run(*arguments)[0] == 0
    assert labelled_texts() == REVIEWS


def test_only_the_prompt_the_review_and_our_own_key_are_sent(llm, run, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "PRIVATE")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: PRIVATE")
    assert run(*command(llm, "--llm-option", "thinking=false", "--llm-option=effort=low"))[0] == 0
    (request,) = llm.about(FIRST)
    assert "topic/verdict" in request.body.pop("messages")[0]["content"]
    assert request.body == {"model": MODEL, "temperature": 0, "thinking": False, "effort": "low"}
    assert not [name for name in request.headers if name.startswith("x-")]
    monkeypatch.delenv("PINGXI_LLM_KEY")
    run(*command(llm, output="other.csv"))
    assert "PRIVATE" not in str(llm.requests)


def test_a_dry_run_sends_and_writes_nothing(llm, run):
    status, output, _ = run(*command(llm, "--dry-run", "--sample", "2"))
    assert (status, llm.requests, os.listdir()) == (0, [], ["reviews.csv"])  # noqa: PTH208
    assert "topic/verdict" in output
    assert "each of 2 reviews" in output


def test_garbled_text_is_not_paid_for(llm, refusal):
    garbled = [text.encode().decode("gb18030", "replace") for text in MANY]
    assert "garbled" in refusal(*command(llm, reviews=garbled))
    assert not llm.requests


def test_a_bad_answer_is_asked_about_once_more_with_its_fault(llm, run):
    llm.script[FIRST] = [bad := answer(label("屏幕", "非常好"))]
    run(*command(llm))
    *_, mine, complaint = llm.about(FIRST)[1].body["messages"]
    assert mine == {"role": "assistant", "content": bad}
    assert "'非常好' is not in the review" in complaint["content"]
    assert labelled_texts() == REVIEWS


@pytest.mark.parametrize(
    ("response", "tries", "reason"),
    [
        (answer(label("屏幕", "很好"), label("电池", "不行")), 2, "'不行' is not in the review"),
        (completion(None), 2, "not one JSON object"),
        (completion(answer(), "length"), 2, "cut off"),
        (completion(answer(), "content_filter"), 2, "withheld"),
        (completion(None, refusal="I cannot help with that"), 2, "withheld"),
        (error(400, f"Too long for {KEY}", code="context_length_exceeded"), 1, "400: Too long"),
        (error(500, "The server had an error", "server_error"), 13, "500: The server had"),
        (Response(200, {"error": {"message": "Upstream failed"}}), 1, "no chat completion"),
        (Response(200, b'{"choices": ['), 1, "no chat completion"),
    ],
)
def test_a_failed_review_is_listed_apart_and_asked_again_later(
    llm, run, caplog, response, tries, reason
):
    llm.script[FIRST] = [response] * tries
    assert run(*command(llm))[0] == 0
    assert (len(llm.about(FIRST)), labelled_texts()) == (tries, REVIEWS[1:])
    assert reason in failures()[FIRST]
    assert "1 of 3 reviews are not labelled" in caplog.text
    assert not any(KEY.encode() in path.read_bytes() for path in Path().iterdir())
    assert run(*command(llm))[0] == 0
    assert labelled_texts() == REVIEWS
    assert [len(llm.about(text)) for text in REVIEWS] == [tries + 1, 1, 1]
    assert not Path("labels.failed.csv").exists()


def test_a_very_long_review_is_listed_and_not_sent(llm, run):
    long = "屏幕很好，" * 401
    run(*command(llm, reviews=[long, FIRST]))
    assert "longer than 2,000" in failures()[long]
    assert not llm.about(long)


def test_a_rate_limit_is_waited_out_and_passing_faults_are_retried(llm, run):
    limited = error(429, "Rate limit reached", "requests", "rate_limit_exceeded", wait="0.3")
    llm.script[FIRST] = [limited, error(503, "Overloaded", "server_error"), Response(None)]
    assert run(*command(llm))[0] == 0
    first, second, *_ = llm.about(FIRST)
    assert second.time - first.time >= 0.3
    assert labelled_texts() == REVIEWS


def test_requests_keep_to_the_users_pace(llm, run):
    run(*command(llm, "--requests-per-minute", "600"))
    times = sorted(request.time for request in llm.requests[1:])
    assert sum(later - earlier for earlier, later in pairwise(times)) > 0.1


def test_requests_run_side_by_side(llm, run):
    together = threading.Barrier(3, timeout=20)

    def respond(request):
        if request.review in REVIEWS:
            together.wait()
        return answer()

    llm.respond = respond
    run(*command(llm))
    assert labelled_texts() == REVIEWS


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (NO_CREDIT, "no credit left (429: No credit)"),
        (error(429, "Daily limit", "requests", wait="3600"), "rate limit holds"),
        (error(503, "Overloaded", "server_error"), "503: Overloaded"),
        (Response(None), "cannot be reached"),
    ],
)
def test_a_stopped_run_keeps_its_labels_and_resumes(llm, run, refusal, response, message):
    llm.respond = lambda r: response if len(llm.requests) > 6 else by_word_lists(r.review)
    arguments = command(llm, "--concurrency", "1", reviews=MANY)
    assert message in refusal(*arguments)
    assert (labelled_texts(), list(failures())) == (MANY[:5], MANY[5:])
    assert response.status != 429 or len(llm.requests) == 7
    llm.respond = lambda request: by_word_lists(request.review)
    assert run(*arguments)[0] == 0
    assert labelled_texts() == MANY
    assert [len(llm.about(text)) for text in MANY[:5]] == [1] * 5


def test_an_interrupted_run_ends_at_once_and_resumes_without_torch(llm):
    waiting, ended = threading.Event(), threading.Event()

    def respond(request):
        if request.review == REVIEWS[2] and not ended.is_set():
            waiting.set()
            ended.wait(60)
        return by_word_lists(request.review)

    llm.respond, arguments = respond, command(llm, "--concurrency", "1")
    with subprocess.Popen([*PINGXI, *arguments], stderr=subprocess.PIPE) as process:
        assert waiting.wait(60)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert b"Traceback" not in process.stderr.read()
    ended.set()
    assert not Path("labels.jsonl").exists()
    code = "import sys, pingxi.cli; print(pingxi.cli.main(sys.argv[1:]), 'torch' in sys.modules)"
    assert python(code, *arguments) == "0 False\n"
    assert [len(llm.about(text)) for text in REVIEWS] == [1, 1, 2]


def test_a_larger_sample_holds_the_smaller_and_another_prompt_is_asked_afresh(llm, run):
    run(*command(llm, "--sample", "4", reviews=MANY))
    few = labelled_texts()
    run(*command(llm, "--sample", "9", reviews=MANY))
    assert (len(few), len(labelled_texts())) == (4, 9)
    assert few != MANY[:4]
    assert [len(llm.about(text)) for text in labelled_texts()] == [1] * 9
    Path("rules.txt").write_text("电池一律算 quality", "utf-8")
    run(*command(llm, "--sample", "4", "--instructions", "rules.txt", reviews=MANY))
    assert [len(llm.about(text)) for text in few] == [2] * 4


def test_corrected_labels_are_never_overwritten(llm, run, refusal):
    run(*command(llm))
    Path("labels.jsonl").write_text("corrected")
    assert "may hold your corrections" in refusal(*command(llm))
    assert Path("labels.jsonl").read_text() == "corrected"


def test_a_model_that_cannot_follow_the_prompt_is_given_up_on(llm, refusal):
    llm.respond = lambda _: "这是一条好评。"
    assert "first 10 reviews" in refusal(*command(llm, "--concurrency", "1", reviews=MANY))
    assert len(llm.requests) == 1 + 2 * 10


def test_a_reasoning_model_is_sent_no_temperature_unless_the_user_gives_one(llm, run, refusal):
    refused = error(400, "'temperature' does not support 0", code="unsupported_value")
    llm.respond = lambda request: refused if "temperature" in request.body else answer()
    assert run(*command(llm))[0] == 0
    assert "does not support" in refusal(*command(llm, "--llm-option", "temperature=0"))


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (error(403, "Country, region, or territory not supported"), "403: Country"),
        (Response(200, b"<html>", {"Content-Type": "text/html"}), "often ends in /v1"),
        (Response(307, b"", {"Location": "/elsewhere"}), "it redirects"),
    ],
)
def test_no_review_goes_to_an_address_that_does_not_work(llm, refusal, response, message):
    llm.respond = lambda _: response
    assert message in refusal(*command(llm))
    assert [request.review in REVIEWS for request in llm.requests] == [False]
    assert list(Path().iterdir()) == [Path("reviews.csv")]


@pytest.mark.parametrize(
    ("key", "message"), [("sk-WRONG", "set PINGXI_LLM_KEY"), ("sk-WRONG\u200b", "paste it again")]
)
def test_a_bad_key_is_never_shown(llm, refusal, monkeypatch, key, message):
    monkeypatch.setenv("PINGXI_LLM_KEY", key)
    assert message in (told := refusal(*command(llm)))
    assert "WRONG" not in told


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--llm-model", "other"], "no such address or model"),
        (["--llm", "v1"], "must be an address"),
        (["--concurrency", "0"], "above 0"),
        (["--requests-per-minute", "0"], "above 0"),
        (["--sample", "0"], "1 or more"),
        (["--llm-option", "stream=true"], "cannot set stream"),
        (["--llm-option", "stream"], "NAME=VALUE"),
        (["-o", "labels.txt"], "name the output"),
        (["-o", "reviews.csv"], "is the input"),
    ],
)
def test_a_mistake_is_one_clear_line(llm, refusal, arguments, message):
    assert message in refusal(*command(llm, *arguments))
