"""Files as people save them, and output as their programs open it."""

import datetime
import decimal
import gzip
import json
import shutil
import subprocess
import time
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, strategies
from pyarrow import parquet
from support import PINGXI, invented_records, read_csv, read_records, save_table, write_records

import pingxi
from pingxi.files.reading import open_reviews
from pingxi.files.writing import spreadsheets
from pingxi.inference.journal import Journal
from pingxi.inference.loading import judge

HEADER = ["订单号", "评价内容"]
ROWS = [
    ["0012345678901234567890", '屏幕很清晰,"真的";\n物流太慢'],
    ["007", "上菜快"],
    ["008", "=1+1"],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
MESSY = [["评论"], ["导出时间：2026-03-01，共 3 条"], [], HEADER, ROWS[0], ["", ""], [], *ROWS[1:]]


def columns_of(path, **options):
    with open_reviews(path, judge, **options) as rows:
        return [row.columns for row in rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_any_separated_text_reads_like_the_clean_one(tmp_path, encoding, separator, name):
    assert columns_of(save_table(tmp_path / name, MESSY, encoding, delimiter=separator)) == OBJECTS


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
@pytest.mark.parametrize("padding", range(4))
def test_the_sample_may_end_anywhere(tmp_path, encoding, padding):
    rows = [["x" * padding, "上菜很快😀"]] + [["1", "上菜很快😀"]] * 9000
    found = columns_of(save_table(tmp_path / "a.csv", [HEADER, *rows], encoding))
    assert [list(columns.values()) for columns in found] == rows


@given(
    strategies.lists(
        strategies.text(strategies.characters(codec="utf-8", exclude_characters="\0\x1f"))
    )
)
def test_utf8_is_never_misread(tmp_path_factory, texts):
    path = save_table(
        tmp_path_factory.mktemp("a") / "a.csv", [["id", "text"], *(["1", t] for t in texts)]
    )
    assert [columns["text"] for columns in columns_of(path)] == texts


def saved_as(folder, kind):
    path = folder / f"a.{kind}"
    if kind == "parquet":
        parquet.write_table(pa.Table.from_pylist(OBJECTS), path)
    elif kind == "json":
        path.write_text(json.dumps({"total": 3, "result": {"comments": OBJECTS}}, indent=1))
    elif kind in ("jsonl", "lines.json"):
        write_records(path, OBJECTS)
    elif kind.endswith(".gz"):
        path.write_bytes(gzip.compress(saved_as(folder, kind[:-3]).read_bytes()))
    elif kind == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.write(saved_as(folder, "csv"), "a.csv")
    else:
        save_table(
            path,
            [[cell.replace("=", "") for cell in row] for row in MESSY] if kind == "xlsx" else MESSY,
            "gbk",
        )
    return path


KINDS = [
    "csv",
    "xlsx",
    "parquet",
    "json",
    "jsonl",
    "lines.json",
    "csv.gz",
    "jsonl.gz",
    "parquet.gz",
]


@pytest.mark.parametrize("kind", [*KINDS, "zip"])
def test_every_format_gives_the_same_rows(tmp_path, kind):
    assert columns_of(saved_as(tmp_path, kind))[:2] == OBJECTS[:2]


@pytest.mark.parametrize("kind", ["csv.gz", "xlsx", "parquet", "json", "jsonl"])
def test_standard_input_takes_any_format(tmp_path, kind):
    content = saved_as(tmp_path, kind).read_bytes()
    subprocess.run([*PINGXI, "extract", "-o", tmp_path / "out.parquet"], input=content, check=True)
    assert (
        parquet.read_table(tmp_path / "out.parquet", columns=HEADER).to_pylist()[:2] == OBJECTS[:2]
    )


def test_text_lines_are_not_taken_for_a_table(tmp_path):
    lines = ["[微笑]很好", "不错,评论", "太差", "好,快,省"]
    (tmp_path / "a.txt").write_text("\n".join(lines), encoding="utf-8")
    assert columns_of(tmp_path / "a.txt") == [{"text": line} for line in lines]


def test_spaces_after_separators_and_separators_at_line_ends(tmp_path):
    (tmp_path / "a.csv").write_text('id, text, \n1, "好,\0快", \n2, 差, 补\n', encoding="utf-8")
    expected = [{"id": "1", "text": "好,\0快"}, {"id": "2", "text": "差", "column_3": "补"}]
    assert columns_of(tmp_path / "a.csv") == expected


def test_one_column_may_hold_bare_commas(tmp_path):
    (tmp_path / "a.csv").write_text("review\n很好,很快;不错\n", encoding="utf-8")
    assert columns_of(tmp_path / "a.csv") == [{"review": "很好,很快;不错"}]


def test_a_workbook_gives_every_sheet_of_reviews_as_shown(extract, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["说明"])
    day = datetime.datetime(2026, 3, 1, 8, 30)
    for month in ("三月", "四月"):
        sheet = workbook.create_sheet(month)
        sheet.append(["订单号", "评论", "日期"])
        sheet.append([42, 666, day])
        sheet.append([123456789012345, "好"])
        sheet["A2"].number_format = "000000"
    workbook.save(tmp_path / "a.xlsx")
    rows = [list(record.values())[:3] for record in extract(tmp_path / "a.xlsx")]
    assert rows == [["000042", 666, "2026-03-01T08:30:00"], [123456789012345, "好", None]] * 2


@pytest.fixture
def source(tmp_path):
    rows = [row | {"target": "mine"} for row in OBJECTS]
    return write_records(tmp_path / "in.jsonl", [*rows, {"评价内容": "", "late": 10**18 + 1}])


def test_csv_has_one_opinion_a_row_and_no_formula(run, source, tmp_path):
    assert run("extract", source, "-o", tmp_path / "out.csv")[0] == 0
    assert (tmp_path / "out.csv").read_bytes().startswith("\ufeff订单号".encode())
    rows = read_csv(tmp_path / "out.csv")
    first = [row for row in rows if row["review_number"] == "1"]
    assert [row["target"] for row in first] == ["屏幕", "物流"]
    assert {(row["订单号"], row["input_target"]) for row in first} == {(ROWS[0][0], "mine")}
    assert rows[-2]["评价内容"] == "'=1+1"
    assert (rows[-1]["late"], rows[-1]["expression"]) == (str(10**18 + 1), "")


def test_xlsx_keeps_text_as_text_and_spills_into_more_sheets(run, source, tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "_SHEET_ROWS", 3)
    assert run("extract", source, "-o", tmp_path / "out.xlsx")[0] == 0
    sheets = openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets
    cells = [cell for sheet in sheets for row in sheet.iter_rows(min_row=2) for cell in row]
    assert len(sheets) == 3
    assert {"007", "=1+1", ROWS[0][0], str(10**18 + 1)} <= {
        c.value for c in cells if c.data_type == "s"
    }
    assert [row["review_number"] for row in columns_of(tmp_path / "out.xlsx")] == [1, 1, 2, 3, 4]


def test_a_review_too_long_for_excel_is_refused_not_cut(refusal, tmp_path):
    source = write_records(tmp_path / "a.jsonl", [{"text": "。" * 40_000}])
    assert "an Excel cell holds" in refusal("extract", source, "-o", tmp_path / "out.xlsx")
    assert not (tmp_path / "out.xlsx").exists()


def test_parquet_keeps_its_columns_types(run, tmp_path):
    table = pa.table(
        {
            "text": ["屏幕很清晰", None],
            "paid": [decimal.Decimal("1.10"), None],
            "at": pa.array([1, 2], pa.timestamp("ms", "Asia/Shanghai")),
            "tags": [["a"], []],
            "stars": pa.array([5, 1], pa.int8()),
        }
    )
    parquet.write_table(table, tmp_path / "a.parquet")
    assert run("extract", tmp_path / "a.parquet", "-o", tmp_path / "out.parquet")[0] == 0
    written = parquet.read_table(tmp_path / "out.parquet")
    assert written.drop_columns("opinions").equals(table)
    assert written["opinions"].to_pylist() == pingxi.extract(["屏幕很清晰", ""])


def test_parquet_holds_mixed_and_late_values(run, tmp_path):
    rows = [{"text": "\ud83d好", "a": 1, "b": None}] * 20 + [
        {"text": "", "a": "x", "b": 2**63, "c": 0.5}
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert run("extract", tmp_path / "a.jsonl", "-o", tmp_path / "out.parquet")[0] == 0
    *_, early, late = parquet.read_table(
        tmp_path / "out.parquet", columns=["text", *"abc"]
    ).to_pylist()
    assert early == {"text": "\ufffd好", "a": "1", "b": None, "c": None}
    assert late == {"text": "", "a": "x", "b": str(2**63), "c": 0.5}


def test_a_redirected_input_is_not_replaced(source):
    with source.open("rb") as piped:
        done = subprocess.run([*PINGXI, "extract", "-o", source], stdin=piped, capture_output=True)
    assert b"is the input" in done.stderr


def test_a_killed_run_resumes_with_no_row_lost_or_doubled(tmp_path):
    rows = [{"id": n, "text": r["text"]} for n, r in enumerate(invented_records(40_000))]
    source, output = write_records(tmp_path / "a.jsonl", rows), tmp_path / "out.jsonl"
    journal, command = tmp_path / "out.jsonl.resume", [*PINGXI, "extract", source, "-o", output]
    with subprocess.Popen(command) as process:
        while not journal.exists() or journal.stat().st_size < 500_000:
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not output.exists()
    with journal.open("ab") as file:
        file.write(b"0" * 64 + b"[[torn")
    assert b"Resuming" in subprocess.run(command, capture_output=True, check=True).stderr
    found = pingxi.extract(row["text"] for row in rows)
    assert read_records(output) == [
        row | {"opinions": o} for row, o in zip(rows, found, strict=True)
    ]
    assert sorted(tmp_path.iterdir()) == [source, output]


def test_a_journal_is_replayed_only_for_the_same_model_and_texts(tmp_path):
    asked = []

    def answers(identity, texts):
        extractor = pingxi.Extractor(
            backend=lambda t: asked.append(t) or [[]] * len(t), identity=identity
        )
        with (tmp_path / "journal").open("a+b") as file:
            return Journal(file).remembering(extractor).extract(texts)

    for identity, texts in (("a", ["x"]), ("a", ["x"]), ("a", ["y"]), ("b", ["x"])):
        assert answers(identity, texts) == [[]]
    assert asked == [["x"], ["y"], ["x"]]


def test_a_changed_model_has_another_identity(tmp_path):
    folder = shutil.copytree(pingxi.BUNDLED_MODEL, tmp_path / "model")
    before = pingxi.load(folder).identity
    (folder / "config.json").write_text((folder / "config.json").read_text() + " ")
    assert pingxi.load(folder).identity != before


def test_python_refuses_a_review_past_the_limit():
    with pytest.raises(pingxi.PingxiError, match="review 1 is longer than the limit"):
        pingxi.extract(["好", "好" * 1_000_001])
