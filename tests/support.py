"""Invented data and assertions that several test files use."""

import csv
import json
import random
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
from hypothesis import strategies

from pingxi.modeling.records import opinion_of, span_of, spans_in

ROOT = Path(__file__).parents[1]
PINGXI = [sys.executable, "-m", "pingxi"]
TARGETS = {"电池": "function", "屏幕": "function", "客服": "service", "物流": "delivery"}
EXPRESSIONS = {"很好": "positive", "太差": "negative", "一般": "neutral"}

# Any code point at all, mixed with enough real words that opinions are found.
reviews = strategies.lists(
    strategies.one_of(
        strategies.text(strategies.characters(exclude_categories=()), max_size=6),
        strategies.sampled_from(
            [*TARGETS, *EXPRESSIONS, "屏幕很好", "，", "。", " ", "\ud83d", "👨‍👩‍👧"]
        ),
    ),
    max_size=90,
).map("".join)


def invented_records(count, seed=0):
    rng = random.Random(seed)
    records = []
    for _ in range(count):
        text, opinions = rng.choice(["", "昨天到的，", "给家里买的。"]), []
        for target in rng.sample(sorted(TARGETS), rng.randint(1, 2)):
            expression = rng.choice(sorted(EXPRESSIONS))
            start = len(text)
            text += f"{target}{expression}{rng.choice('，。')}"
            spans = span_of(text, start, start + 2), span_of(text, start + 2, start + 4)
            opinions.append(opinion_of(*spans, EXPRESSIONS[expression], TARGETS[target]))
        sentiment = "negative" if "太差" in text else "positive"
        aspects = sorted({opinion["category"] for opinion in opinions})
        records.append(
            {"text": text, "opinions": opinions, "sentiment": sentiment, "aspects": aspects}
        )
    return records


def write_records(path, records):
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def words(opinions):
    """Each opinion as (target, expression, polarity)."""
    return [
        (*(o[role] and o[role]["text"] for role in ("target", "expression")), o["polarity"])
        for o in opinions
    ]


def assert_offsets(text, opinions):
    for opinion in opinions:
        assert spans_in(opinion)
        for span in spans_in(opinion):
            assert 0 <= span["start"] < span["end"] <= len(text)
            assert text[span["start"] : span["end"]] == span["text"]


def assert_same(found, expected):
    """Equal but for the last digit of a score, which float sums in another order can move."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        found, expected = [found[key] for key in expected], list(expected.values())
    if isinstance(expected, list):
        assert len(found) == len(expected), (found, expected)
        for one, other in zip(found, expected, strict=True):
            assert_same(one, other)
    elif isinstance(expected, float):
        assert abs(found - expected) < 0.0015
    else:
        assert found == expected


def python(code, *arguments, **options):
    """Run code in a new interpreter, and give what it prints."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, input="", **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def snippets(page):
    """The Python blocks of a Markdown page."""
    return re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def save_table(path, rows, encoding="utf-8", **dialect):
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    else:
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, **dialect).writerows(rows)
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
