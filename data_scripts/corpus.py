"""What describes a corpus: its files, where they come from, and its splits."""

import csv
import hashlib
import json
import lzma
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError
from pingxi.modeling.records import Record, opinion_of

DATA_VARIABLE = "PINGXI_DATA"
NO_LICENCE = "none stated at the source"
_RETRIES = 4


@dataclass(frozen=True)
class Source:
    """One file: its ``path`` under ``PINGXI_DATA``, and where it is published, if anywhere.

    A download must match ``sha256``, or ``git_blob``, the id that git gives the file. A file in
    pingxi's own repository has an absolute path.
    """

    path: str
    url: str | None = None
    sha256: str | None = None
    git_blob: str | None = None

    def fetch(self) -> Path:
        """The user's own copy as it stands, or else a download that matches the checksum."""
        if Path(self.path).is_absolute():
            if not Path(self.path).is_file():
                raise PingxiError(
                    f"the labels in {Path(self.path).name} come with a clone of pingxi: "
                    'run pip install --editable ".[train]" in one'
                )
            return Path(self.path)
        if folder := os.environ.get(DATA_VARIABLE):
            path = Path(folder) / self.path
            if not path.is_file():
                raise PingxiError(f"{path} is missing from the folder that {DATA_VARIABLE} names")
            return path
        if self.url is None:
            raise PingxiError(f"{self.path} has no download: set {DATA_VARIABLE} to its folder")
        import pooch

        downloads = pooch.create(
            pooch.os_cache("pingxi"),
            base_url="",
            registry={self.path: self.sha256},
            urls={self.path: self.url},
            retry_if_failed=_RETRIES,
        )

        def download(url: str, target: str, cache: Any) -> None:
            pooch.HTTPDownloader()(url, target, cache)
            if self.git_blob and git_blob_of(Path(target)) != self.git_blob:
                raise ValueError(f"its git blob is not {self.git_blob}")

        try:
            return Path(downloads.fetch(self.path, downloader=download))
        except (OSError, ValueError) as error:
            raise PingxiError(
                f"cannot download {self.url} (or set {DATA_VARIABLE} to a copy): {error}"
            ) from error


def git_blob_of(path: Path) -> str:
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@dataclass(frozen=True)
class Split:
    """The records of some files, or those whose ``hash_split`` is among ``parts``."""

    sources: tuple[Source, ...]
    parts: tuple[str, ...] = ("train", "dev", "test")


@dataclass(frozen=True, kw_only=True)
class Corpus:
    name: str
    credit: str
    licence: str
    read: Callable[..., Iterator[Record]]
    """Takes a split's files, in order."""
    splits: Mapping[str, Split]
    has_offsets: bool = True
    """Without offsets of its own, a corpus is scored by its labels' text."""


def hash_split(text: str) -> str:
    """A stable tenth for test, a tenth for dev, and the rest for train."""
    bucket = int(hashlib.sha1(text.encode()).hexdigest(), 16) % 10
    return {0: "test", 1: "dev"}.get(bucket, "train")


def on_github(
    repository: str, commit: str, remote_folder: str, local_folder: str
) -> Callable[..., Source]:
    """A maker of the sources in one folder of a pinned commit, from a name and its checksum."""
    root = f"https://raw.githubusercontent.com/{repository}/{commit}"

    def source(name: str, sha256: str | None = None, git_blob: str | None = None) -> Source:
        url = "/".join(filter(None, (root, remote_folder, name)))
        return Source(f"{local_folder}/{name}", url, sha256, git_blob)

    return source


def split_by_hash(*sources: Source) -> dict[str, Split]:
    """For a corpus with no splits of its own."""
    return {name: Split(sources, (name,)) for name in ("train", "dev", "test")}


def carve_dev(train: tuple[Source, ...], test: Source) -> dict[str, Split]:
    """For a corpus with a test split and no dev: one tenth of train becomes dev."""
    return {
        "train": Split(train, ("train", "test")),
        "dev": Split(train, ("dev",)),
        "test": Split((test,)),
    }


def written(name: str) -> Split:
    """Model-written reviews, which belong to the project and so are kept whole."""
    return Split((Source(str(Path(__file__).parent / "written" / f"{name}.jsonl")),))


def table_rows(path: Path, **dialect: Any) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        yield from csv.DictReader(file, **dialect)


def json_lines(path: Path) -> Iterator[Any]:
    """The file may be compressed with xz."""
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as lines:
        yield from map(json.loads, lines)


def whole_records(path: Path) -> Iterator[Record]:
    """A file of pingxi's own records."""
    for record in json_lines(path):
        opinions = [opinion_of(**opinion) for opinion in record.get("opinions", ())]
        yield {"text": record["text"], "opinions": opinions}
