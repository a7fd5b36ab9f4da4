"""How time and memory grow from 100,000 rows to a million, in each file format.

Reviews are cut to a few characters, so that reading and writing show beside the model.
"""

import argparse
import gzip
import json
import tempfile
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet
from timing import Cost, command_cost, corpus_texts, repeated
from xlsxwriter import Workbook

CASES = (
    *((kind, "jsonl") for kind in ("csv", "gbk.csv", "csv.gz", "stdin", "jsonl", "json", "xlsx")),
    *(("parquet", kind) for kind in ("parquet", "csv", "xlsx", "html")),
)
_WIDE_ROWS = 14_000


def save(table: pa.Table, folder: Path, kind: str) -> Path:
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
        source, options = save(table, Path(name), kind), ["-o", f"{name}/out.{output}"]
        if output == "html":
            cost = command_cost("report", source, "--by", "店铺", *options)
            print(f"The page is {Path(options[1]).stat().st_size / 1e6:.2f} MB")
            return cost
        piped = source if kind == "stdin" else None
        return command_cost("extract", "-" if piped else source, *options, piped=piped)


def side_column_cost(texts: list[str]) -> None:
    """Memory should follow the size of a chunk, and not of the other columns."""
    narrow = pa.table({"评价内容": repeated(texts, _WIDE_ROWS)})
    wide = narrow.append_column("网页", pa.array(["网" + "a" * 30_000] * _WIDE_ROWS))
    without, beside = (cost_of(table, "csv", "jsonl") for table in (narrow, wide))
    print(
        f"{_WIDE_ROWS:,} rows with a 30 KB side column take {beside.megabytes:.0f} MB, "
        f"{beside.megabytes / without.megabytes:.1f} times as much as without it"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=1_000_000)
    large = parser.parse_args().large
    texts = dict.fromkeys(text[:6] for text in corpus_texts("reviews-shopping", "train"))
    table = pa.table(
        {
            "订单号": [f"{number:018}" for number in range(large)],
            "店铺": repeated((f"店{number}" for number in range(40)), large),
            "评价内容": repeated(texts, large),
        }
    )
    side_column_cost(list(texts))
    for kind, output in CASES:
        small, big = (cost_of(part, kind, output) for part in (table[: large // 10], table))
        print(
            f"| {kind} | {output} | {small.seconds:.1f} s, {small.megabytes:.0f} MB | "
            f"{big.seconds / small.seconds:.1f} | {big.megabytes / small.megabytes:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
