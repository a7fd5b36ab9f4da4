"""Runs that meet another run, a bad row, a huge input or a closed pipe."""

import gzip
import json
import logging
import resource
import subprocess
import zipfile

import pytest
from support import PINGXI, invented_records, python, read_records, write_records

import pingxi
from pingxi.files.writing.output import sole_writer
from pingxi.inference.onnx_backend import OnnxBackend


def test_a_second_run_to_one_output_is_refused(saved, tmp_path):
    source, output = saved("a.txt", "很好\n"), tmp_path / "out.jsonl"
    with sole_writer(output):
        with sole_writer(output):
            journal = saved("out.jsonl.resume", "the first run's work")
        done = subprocess.run([*PINGXI, "extract", source, "-o", output], capture_output=True)
    assert done.returncode == 1
    assert b"another run is writing" in done.stderr
    assert journal.read_text() == "the first run's work"
    assert sorted(tmp_path.iterdir()) == [source, journal]


def test_a_mended_file_goes_on_from_its_bad_row(run, refusal, tmp_path, monkeypatch, caplog):
    rows = [{"text": f"{n}很好"} for n in range(5100)]
    source, output = write_records(tmp_path / "a.jsonl", rows), tmp_path / "out.jsonl"
    source.write_bytes(source.read_bytes() + b"{\n")
    assert "line 5101" in refusal("extract", source, "-o", output)
    asked, answer = [], OnnxBackend.__call__
    monkeypatch.setattr(OnnxBackend, "__call__", lambda s, t: asked.extend(t) or answer(s, t))
    with caplog.at_level(logging.INFO):
        assert run("extract", write_records(source, rows), "-o", output)[0] == 0
    assert "Resuming" in caplog.text
    assert len(asked) < 1000
    assert len(read_records(output)) == 5100
    assert sorted(tmp_path.iterdir()) == [source, output]


def capped(*arguments):
    """Run a command with 700 MB of data and 20 seconds of CPU."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (700_000_000,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [*PINGXI, "extract", *arguments, "--threads", "1"]
    return subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)


def packed(path, start, piece, times):
    path.write_bytes(gzip.compress(start.encode()) + gzip.compress(piece.encode()) * times)
    return path


def test_large_side_columns_do_not_fill_memory(tmp_path):
    source = packed(tmp_path / "a.csv.gz", "review,page\n", f"很好,好{'a' * 30_000}\n" * 10, 900)
    done = capped(source, "-o", "/dev/null")
    assert "Read 9,000 rows" in done.stderr


@pytest.mark.parametrize("ending", ["", "\n"])
def test_json_past_the_limit_is_refused(tmp_path, ending):
    piece = f'{{"text": "好", "page": "{"a" * 200}"}},{ending}' * 5000
    done = capped(packed(tmp_path / "a.json.gz", "[", piece, 2000))
    assert done.returncode == 1
    assert "longer than the limit of 100,000,000 characters" in done.stderr


@pytest.mark.parametrize(("offset", "value", "cause"), [(8, 1, "password"), (10, 9, "Deflate64")])
def test_a_zip_that_cannot_be_opened_spares_the_other_files(
    refusal, tmp_path, offset, value, cause
):
    (folder := tmp_path / "in").mkdir()
    (folder / "b.txt").write_text("很好", encoding="utf-8")
    with zipfile.ZipFile(path := folder / "a.zip", "w") as archive:
        archive.writestr("a.txt", "很好")
    content = bytearray(path.read_bytes())
    content[content.index(b"PK\x01\x02") + offset] = value
    path.write_bytes(content)
    assert cause in refusal("extract", folder, "-o", tmp_path / "out")
    assert (tmp_path / "out/b.txt.jsonl").exists()


def test_xlsx_to_a_closed_pipe_ends_quietly(tmp_path):
    source = write_records(tmp_path / "a.jsonl", [{"text": r["text"]} for r in invented_records(9)])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PINGXI, "extract", source, "--to", "xlsx"], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_an_extractor_travels_to_other_processes(saved):
    lexicon = saved("lexicon.txt", "显示: 屏幕")
    code = """if True:
        import json, multiprocessing, pingxi, sys
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(json.dumps(pool.map(pingxi.load(lexicon=sys.argv[1]).extract, ["屏幕很清晰"])))
    """
    assert json.loads(python(code, lexicon)) == pingxi.load(lexicon=lexicon).extract(["屏幕很清晰"])
