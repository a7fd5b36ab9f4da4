"""How time and memory grow when the rows grow tenfold, in each file format.

Reviews are cut to a few characters, so that reading and writing show beside the model.
"""

import argparse
import gzip
import json
import tempfile
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet
from saved import save
from timing import Cost, command_cost, corpus_texts, processor, repeated
from xlsxwriter import Workbook

CASES = (
    *((kind, "jsonl") for kind in ("csv", "gbk.csv", "csv.gz", "stdin", "jsonl", "json", "xlsx")),
    *(("parquet", kind) for kind in ("parquet", "csv", "xlsx", "html")),
)
_WIDE_ROWS = 14_000


def saved_as(table: pa.Table, folder: Path, kind: str) -> Path:
    path = folder / f"in.{kind}"
    if kind == "parquet":
        parquet.write_table(table, path)
    elif kind == "xlsx":
        with Workbook(path) as workbook:
            sheet = workbook.add_worksheet()
            for index, name in enumerate(table.column_names):
                sheet.write_column(0, index, [name, *table[name].to_pylist()])
    elif kind.startswith("json"):
        lines = [json.dumps(row, ensure_ascii=False) for row in table.to_pylist()]
        path.write_text(f"[{','.join(lines)}]" if kind == "json" else "\n".join(lines), "utf-8")
    else:
        csv.write_csv(table, plain := folder / "plain")
        content = plain.read_bytes().decode().encode("gb18030" if "gbk" in kind else "utf-8")
        path.write_bytes(gzip.compress(content, 1) if kind.endswith("gz") else content)
    return path


def cost_of(table: pa.Table, kind: str, output: str) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        source, options = saved_as(table, Path(name), kind), ["-o", f"{name}/out.{output}"]
        if output == "html":
            return command_cost("report", source, "--by", "店铺", *options)
        piped = source if kind == "stdin" else None
        return command_cost("extract", "-" if piped else source, *options, piped=piped)


def side_column_growth(texts: list[str]) -> float:
    """Memory should follow the size of a chunk, and not of the other columns."""
    narrow = pa.table({"评价内容": repeated(texts, _WIDE_ROWS)})
    wide = narrow.append_column("网页", pa.array(["网" + "a" * 30_000] * _WIDE_ROWS))
    without, beside = (cost_of(table, "csv", "jsonl") for table in (narrow, wide))
    return beside.megabytes / without.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=200_000)
    large = parser.parse_args().large
    texts = dict.fromkeys(text[:6] for text in corpus_texts("reviews-shopping", "train"))
    table = pa.table(
        {
            "订单号": [f"{number:018}" for number in range(large)],
            "店铺": repeated((f"店{number}" for number in range(40)), large),
            "评价内容": repeated(texts, large),
        }
    )
    rows = []
    for kind, output in CASES:
        small, big = (cost_of(part, kind, output) for part in (table[: large // 10], table))
        rows.append(
            {"input": kind, "output": output, "small": small._asdict(), "large": big._asdict()}
        )
    result = {"processor": processor(), "large": large, "rows": rows}
    save("formats", result | {"side_column": side_column_growth(list(texts))})


if __name__ == "__main__":
    main()
