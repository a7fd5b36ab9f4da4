import json
import os
import subprocess

import pytest
from support import PINGXI

import pingxi
from pingxi.files.reading import open_reviews
from pingxi.inference.loading import judge

GARBLED = "味道很好送餐很快分量很足".encode().decode("gb18030")


def texts(path, **options):
    with open_reviews(path, judge, **options) as reviews:
        return [row.text for row in reviews]


def test_big5_is_read_as_windows_saves_it(saved):
    lines = ["房間裏面很乾淨～", "早餐太少，恒溫泳池不錯‧"]
    assert texts(saved("a.txt", "\n".join(lines).encode("cp950"))) == lines


@pytest.mark.parametrize("ascii_bytes", [65_530, 65_535, 200_000])
def test_gbk_may_begin_after_much_ascii(saved, ascii_bytes):
    content = "id,review\n1," + "a" * (ascii_bytes - 15) + "\n2,味道很好，送餐很快\n"
    assert texts(saved("a.csv", content.encode("gbk")))[-1] == "味道很好，送餐很快"


def test_large_gbk_needs_no_line_feed(saved):
    lines = ["味道很好，送餐很快" * 20] * 3000
    assert texts(saved("a.json", json.dumps(lines, ensure_ascii=False).encode("gbk"))) == lines
    assert texts(saved("a.csv", "\r".join(["评论", *lines]).encode("gbk"))) == lines


def test_a_line_ending_may_straddle_two_blocks(saved):
    assert len(texts(saved("a.txt", "好" + "a" * 65_532 + "\r\n好\r\n好" * 30_000))) == 60_001


def test_damage_is_named_by_its_line(refusal, saved):
    path = saved("a.txt", "好\n".encode() * 90_000 + "差\n".encode("gbk"))
    assert "line 90001: a character is cut or damaged" in refusal("extract", path)


def test_the_encoding_can_be_given(extract, refusal, saved):
    path = saved("a.txt", "裏面好乾淨，服務態度親切".encode("cp950"))
    assert extract(path, "--encoding", "Big5")[0]["text"] == "裏面好乾淨，服務態度親切"
    assert "garbled" in refusal("extract", path, "--encoding", "gbk")
    assert "is no encoding" in refusal("extract", path, "--encoding", "ansi?")


def test_a_few_foreign_rows_are_ordinary_and_get_no_invented_opinions(extract, saved):
    lines = [
        "屏幕很清晰",
        "😀😀",
        "The screen is not good at all",
        GARBLED,
        *["物流太慢，包装很差"] * 9,
    ]
    found = [bool(record["opinions"]) for record in extract(saved("a.txt", "\n".join(lines)))]
    assert (found[0], found[2], found[3]) == (True, False, False)
    assert pingxi.extract(GARBLED) == []


def test_the_language_is_for_the_model_in_use_to_judge(extract, refusal, saved):
    path = saved("a.csv", "id,note\n1,The price was much too high\n")
    assert "is not Chinese" in refusal("extract", path)
    assert extract(path, "--model", saved("lexicon.txt", "cost: price"))[0]["aspects"] == ["cost"]


@pytest.mark.parametrize("console", ["cp1252", "cp950"])
@pytest.mark.parametrize("arguments", [["--help"], ["--text", "屏幕很清晰，这个质量太差"]])
def test_a_console_that_lacks_chinese_gets_no_traceback(console, arguments):
    environment = os.environ | {"PYTHONIOENCODING": console}
    done = subprocess.run([*PINGXI, "extract", *arguments], env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"\\u" in done.stdout
