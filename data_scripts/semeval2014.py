"""SemEval-2014 task 4: English aspect terms with their polarity."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from pingxi.data_scripts.corpus import NO_LICENCE, Corpus, carve_dev, on_github
from pingxi.data_scripts.placing import place_near
from pingxi.modeling.records import POLARITIES, Record, opinion_of


def read(path: Path) -> Iterator[Record]:
    """A term marked "conflict" keeps its span, and has no polarity."""
    for sentence in ElementTree.parse(path).iter("sentence"):
        text = sentence.findtext("text", "")
        opinions = [
            opinion_of(
                place_near(text, term["term"], int(term["from"])),
                polarity=term["polarity"] if term["polarity"] in POLARITIES else None,
            )
            for term in (element.attrib for element in sentence.iter("aspectTerm"))
        ]
        aspects = [element.attrib["category"] for element in sentence.iter("aspectCategory")]
        yield {"text": text, "opinions": opinions, "aspects": aspects or None}


_source = on_github(
    "shenwzh3/RGAT-ABSA",
    "26b9b869e02347c15c4ef96fdf4584034a163c8b",
    "data/semeval14",
    "semeval2014",
)
_FILES = {
    "laptop": (
        _source(
            "Laptop_Train_v2.xml",
            "efec2ed73b4efb83b47c697114d800149c558118884afa80362a6e975ba7248c",
        ),
        _source(
            "Laptops_Test_Gold.xml",
            "aa3a30c9dd7e0eacf9b69e898eb4118a36c1b4f391a30a08dfc41a38d8b8745b",
        ),
    ),
    "restaurant": (
        _source(
            "Restaurants_Train_v2.xml",
            "223601da1bded6caa4ef9cf91a7007578141ca6d8ed50d5a5c217565f89d2fc5",
        ),
        _source(
            "Restaurants_Test_Gold.xml",
            "f21509cfa37e16534cd5b2da043be487355b64ef48fe8d6aaacaeca6b49cc0fb",
        ),
    ),
}

CORPORA = [
    Corpus(
        name=f"semeval2014-{part}",
        credit="Pontiki et al. 2014",
        licence=NO_LICENCE,
        read=read,
        splits=carve_dev((train,), test),
    )
    for part, (train, test) in _FILES.items()
]
