"""Invented data and assertions that several test files use."""

import json
import random
import subprocess
import sys
from pathlib import Path

from hypothesis import strategies

from pingxi.modeling.records import opinion_of, span_of, spans_in

ROOT = Path(__file__).parents[1]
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
        records.append({"text": text, "opinions": opinions})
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


def assert_same(results, expected):
    """Equal but for the last digit of a score, which float sums in another order can move."""
    assert [len(opinions) for opinions in results] == [len(opinions) for opinions in expected]
    for one, other in zip(sum(results, []), sum(expected, []), strict=True):  # noqa: RUF017
        assert one | {"score": 0} == other | {"score": 0}
        assert abs(one["score"] - other["score"]) < 0.0015


def python(code, *arguments, **options):
    """Run code in a new interpreter, and give what it prints."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, input="", **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
