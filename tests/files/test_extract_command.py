import gzip
import json
import os
import pty
import shutil
import subprocess
import termios

import pytest
from support import PINGXI, ROOT, words

import pingxi

COMMAND = [*PINGXI, "extract"]
CLEAN = 'id,review\n007,"屏幕很清晰,""真的""\n物流太慢"\n008,\n'


def test_csv_rows_keep_their_columns_and_order(extract, saved):
    first, empty = extract(saved("a.csv", CLEAN))
    assert (first["id"], first["review"]) == ("007", '屏幕很清晰,"真的"\n物流太慢')
    assert first["opinions"] == pingxi.extract(first["review"]) != []
    assert empty == {"id": "008", "review": "", "opinions": []}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.csv", "\ufeff" + CLEAN),
        ("UPPER.CSV", CLEAN.rstrip()),
        ("crlf.csv", CLEAN.replace('"\n0', '"\r\n0').replace("w\n", "w\r\n")),
        ("blank.csv", f"\n{CLEAN}\n,\n  \n"),
        ("tabs.tsv", CLEAN.replace("d,", "d\t").replace("7,", "7\t").replace("8,", "8\t")),
    ],
)
def test_a_file_as_saved_reads_like_the_clean_one(extract, saved, name, content):
    assert extract(saved(name, content)) == extract(saved("clean.csv", CLEAN))


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("a.txt", "很好\r\n\r\n太\u2028差", "text"),
        ("a.csv", "评价内容\n很好\n\n太\u2028差\n", "评价内容"),
        ("a.jsonl", '{"text":"很好"}\n{"text":""}\n\n{"text":"太\u2028差"}\n', "text"),
    ],
)
def test_empty_reviews_keep_their_row(extract, saved, name, content, column):
    assert [record[column] for record in extract(saved(name, content))] == [
        "很好",
        "",
        "太\u2028差",
    ]


def test_json_values_pass_through(extract, saved):
    row = {"order": 10**30 + 1, "tags": [{"a": None}], "text": "\ud83d屏幕很清晰"}
    record, null = extract(saved("a.jsonl", json.dumps(row) + '\n{"text": null}'))
    assert words(record.pop("opinions")) == [("屏幕", "很清晰", "positive")]
    assert record == row
    assert null == {"text": None, "opinions": []}


def test_a_column_named_opinions_is_kept(extract, saved):
    (record,) = extract(saved("a.csv", "text,opinions,input_opinions\n。,a,b\n"))
    assert record == {
        "text": "。",
        "input_opinions": "b",
        "input_input_opinions": "a",
        "opinions": [],
    }


def test_a_cell_may_be_huge(extract, saved):
    (record,) = extract(saved("a.csv", "text\n" + "周一下单。" * 30_000 + "屏幕很清晰\n"))
    assert record["opinions"][-1]["target"]["start"] == 150_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "三月\nid,城市\n1,北京\n", "name it with --column. Its columns are 'id', '城市'"),
        ("a.csv", 'id,text\n1,"好\n好"\n2,好,差\n', "line 4: 3 cells where the table has 2"),
        ("a.csv", "id,text,day\n1,好,3\n2,很好\n真的,4\n", "line 4: 2 cells where the table"),
        ("a.txt", "The food was very good.\n很好\nWe will come again.", "is not Chinese"),
        ("a.csv", "id,note\n1,The food was very good\n", "is not Chinese"),
        ("a.txt", "味道很好送餐很快".encode().decode("gb18030"), "the text is garbled"),
        ("a.txt", "味道很好，送餐很快".encode().decode("latin-1"), "is not Chinese"),
        ("a.jsonl", '{"text": "好"}\n{"text": "好\n', "line 2: not one whole JSON object"),
        ("a.jsonl", '["好"]\n', "line 1: not a JSON object"),
        ("a.jsonl", '{"text": [5]}\n', "line 1: the review must be a string"),
        ("a.xlsx", "PK", "cannot read"),
        ("a.xls", "<html><table><tr><td>好", "is a web page or XML"),
        ("a.doc", "好", "cannot read .doc files"),
        ("a.parquet", "PAR1 and no more", "cannot read"),
        ("a.json", '[{"text": "好"},', "not valid JSON"),
        ("a.csv.gz", gzip.compress(b"text\n" + b"good\n" * 99)[:-9], "cut short or damaged"),
        ("a.txt", "好\n" + "好" * 1_000_001, "line 2: the review is longer than the limit"),
        ("a.csv", "text\n" + "好" * 3_000_000, "line 2: the review is longer than the limit"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_bad_input_is_named_and_leaves_no_output(refusal, saved, name, content, message):
    source = saved(name, content)
    line = refusal("extract", source, "-o", source.parent / "out.jsonl")
    assert str(source) in line
    assert message in line
    assert list(source.parent.iterdir()) == [source]


def test_a_failed_run_keeps_the_earlier_output(refusal, saved):
    output = saved("out.jsonl", "earlier")
    refusal("extract", saved("a.csv", "id,text\n" + "1,好\n" * 5000 + "a,b,c\n"), "-o", output)
    assert output.read_text() == "earlier"


def test_wrong_paths_are_refused(refusal, saved, tmp_path):
    source = saved("a.jsonl", '{"text": "好"}\n')
    assert "is the input" in refusal("extract", source, "-o", source)
    assert "name the output" in refusal("extract", source, "-o", tmp_path / "out.xls")
    assert "none.csv: No such file" in refusal("extract", tmp_path / "none.csv")
    assert "neither a folder" in refusal("extract", source, "--model", tmp_path)
    assert "could not be fetched" in refusal("extract", source, "--model", "nobody/nothing")


def test_a_model_that_cannot_be_trusted_is_refused(refusal, tmp_path):
    folder = shutil.copytree(pingxi.BUNDLED_MODEL, tmp_path / "model")
    command = "extract", "--text", "好", "--model", folder
    (folder / "model.safetensors").write_bytes(b"retrained")
    assert "have changed since their ONNX export" in refusal(*command)
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    for runtime in ("onnx", "torch"):
        assert "upgrade pingxi" in refusal(*command, "--runtime", runtime)


def test_text_prints_a_table(run):
    status, output, _ = run("extract", "--text", "屏幕很清晰", "--text", "。")
    assert status == 0
    assert output.splitlines()[2].split()[:4] == ["屏幕", "很清晰", "positive", "function"]
    assert output.endswith("No opinions found.\n")


def test_a_table_shows_markup_as_text(capsys):
    from pingxi.commands.terminal import print_opinions
    from pingxi.modeling.records import opinion_of, span_of

    print_opinions([opinion_of(span_of("[red]a\x1b[2J", 0, 10))])
    assert "[red]a [2J" in capsys.readouterr().out


def test_a_pipe_is_answered_before_it_ends():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "-", "--format", "csv", "--column", "x"], **pipes) as process:
        process.stdin.write(("x\n" + "屏幕很清晰\n" * 20).encode())
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["x"] == "屏幕很清晰"
        process.stdout.close()
        process.stdin.close()
        assert b"Traceback" not in process.stderr.read()


def test_progress_shows_on_a_terminal(tmp_path):
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    output = tmp_path / "out.jsonl"
    subprocess.run(
        [*COMMAND, ROOT / "examples/reviews.csv", "-o", output], stderr=terminal, check=True
    )
    assert b"100%" in os.read(reader, 65536)
    assert len(output.read_bytes().splitlines()) == 24
    os.close(reader)
    os.close(terminal)
