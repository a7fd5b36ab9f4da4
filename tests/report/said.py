"""Invented records whose opinions are given, so that no test of counting hangs on a model."""

import random

from pingxi.modeling.records import opinion_of, span_of

SLOW = "送餐", "太慢了", "negative", "delivery", "配送/慢"
COLD = "面", "都凉了", "negative", "taste", "饭菜/凉"
SMALL = "分量", "有点少", "negative", "size", "分量/少"
TORN = "盒子", "破了", "negative", "packaging", "包装/破损"
TASTY = "味道", "很好", "positive", "taste", "味道/好"
BAD = "", "差评", "negative", "overall", "整体/差"


def review(*said, before="", **columns):
    """Each thing said is its target, expression, polarity, category and point."""
    text, opinions = before, []
    for target, expression, polarity, category, point in said:
        start, middle = len(text), len(text) + len(target)
        text += f"{target}{expression}，"
        spans = (
            span_of(text, start, middle) if target else None,
            span_of(text, middle, len(text) - 1),
        )
        opinions.append(opinion_of(*spans, polarity, category, point=point))
    return {"text": text, **columns, "opinions": opinions}


def year_of_reviews(count=2400, seed=0, cold=lambda month, shop: 0.04):
    """Slow delivery costs one star and cold food two. ``cold`` gives the latter's chance."""
    rng, records = random.Random(seed), []
    for number in range(count):
        month, shop = rng.randint(1, 12), rng.choice(["东城", "西城", "南城"])
        chances = {SLOW: 0.2, COLD: cold(month, shop), SMALL: 0.08, TASTY: 0.5, BAD: 0.3}
        said = [one for one, chance in chances.items() if rng.random() < chance]
        day, stars = (
            f"2026-{month:02}-{rng.randint(1, 28):02}",
            5 - (SLOW in said) - 2 * (COLD in said),
        )
        records.append(review(*said, before=f"第{number}单，", shop=shop, date=day, stars=stars))
    return records


def counts(entries):
    return {entry["name"]: entry["reviews"] for entry in entries}
