"""Pass rates on invented reviews that each try one thing. None is in any training data.

In behaviour.tsv, ``屏幕+ 电池-`` expects praise of the one and a complaint about the other. A word
may stand in an opinion's target or expression, and no opinion on it may have another polarity.
``!-`` expects no complaint at all. Where nothing is expected, no opinion may be found.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import pingxi
from pingxi.data_scripts.corpus import table_rows
from pingxi.modeling.records import spans_in

SUITE = Path(__file__).with_suffix(".tsv")
_SIGNS = {"+": "positive", "-": "negative"}


def passes(opinions: list[pingxi.Opinion], expected: str) -> bool:
    if not expected:
        return not opinions
    return all(_holds(opinions, item[:-1], _SIGNS[item[-1]]) for item in expected.split())


def _holds(opinions: list[pingxi.Opinion], word: str, polarity: str) -> bool:
    if word == "!":
        return bool(opinions) and all(opinion["polarity"] != polarity for opinion in opinions)
    about = (o for o in opinions if any(word in span["text"] for span in spans_in(o)))
    return {opinion["polarity"] for opinion in about} == {polarity}


def outcomes(extractor: pingxi.Extractor) -> dict[str, dict[str, bool]]:
    """Whether each review passes, by kind."""
    by_kind: dict[str, dict[str, bool]] = defaultdict(dict)
    for case in table_rows(SUITE, delimiter="\t"):
        found = extractor.extract(case["review"])
        by_kind[case["kind"]][case["review"]] = passes(found, case["expected"])
    return by_kind


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    for kind, passed in outcomes(pingxi.load(parser.parse_args().model)).items():
        failed = [review for review, ok in passed.items() if not ok]
        print(f"{kind:28} {len(passed) - len(failed)}/{len(passed)}  {' | '.join(failed)}")


if __name__ == "__main__":
    main()
