"""A user's own aspects: which of them an opinion is about."""

from pingxi.modeling.lexicon import Lexicon
from pingxi.modeling.points import parts_of
from pingxi.report.labels import labels


def listed_point(lexicon: Lexicon, point: str | None) -> str | None:
    """The line that lists a point, with its slash or as the page shows it."""
    if not point:
        return None
    spellings = (point.lower().replace("/", slash) for slash in ("/", "／", ""))
    return next(filter(None, map(lexicon.name_of.get, spellings)), None)


class Aspects:
    """A lexicon whose words may be points, topics, built-in categories or reviewers' own words."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.names, self._lexicon = list(lexicon.words), lexicon
        own = {name.lower(): name for name in self.names} | lexicon.name_of
        self._of_topic = own
        self._of_category = {
            category: name
            for category, label in labels()["zh"]["categoryNames"].items()
            if (name := own.get(category) or (label in self.names and label))
        }

    def of(self, point: str | None, category: str | None, *words: str) -> list[str]:
        """The closest first. ``words`` are the target and the expression."""
        by_point = listed_point(self._lexicon, point)
        by_topic = self._of_topic.get(parts_of(point)[0].lower()) if point else None
        # The last listed word of a phrase is its head.
        by_words = next((names[-1] for names in map(self._lexicon.matches, words) if names), None)
        found = (by_point, by_words) if by_point else (by_words, by_topic)
        names = [name for name in dict.fromkeys(found) if name]
        return names or ([self._of_category[category]] if category in self._of_category else [])
