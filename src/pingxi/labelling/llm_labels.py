"""From a file of reviews to a file of an LLM's labels."""

import hashlib
import heapq
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from pingxi.errors import PingxiError
from pingxi.files.digests import file_digest
from pingxi.files.reading import ReviewFile
from pingxi.files.rows import Row
from pingxi.files.writing.output import (
    check_not_input,
    json_line,
    open_output,
    sole_writer,
    whole_characters,
)
from pingxi.files.writing.spreadsheets import flat_rows, write_csv, write_xlsx
from pingxi.inference.journal import Journal
from pingxi.inference.language import Language
from pingxi.inference.loading import judge
from pingxi.inference.model_folders import BUNDLED_MODEL
from pingxi.labelling.llm_asking import Asking, Outcome, StoppedError
from pingxi.labelling.llm_client import Service
from pingxi.labelling.llm_prompt import Prompt
from pingxi.labelling.tool_tasks import distinct_texts, save_tasks
from pingxi.modeling.records import Opinion

logger = logging.getLogger(__name__)


def reviews_to_label(source: ReviewFile, sample: int | None) -> list[str]:
    """The distinct texts. A sample is drawn by hash, so a larger one holds every smaller one."""
    with source.open(judge) as rows:
        texts = dict.fromkeys(map(whole_characters, distinct_texts(rows)))
    if not texts:
        raise PingxiError(f"{rows.name} has no reviews")
    if language := Language.of(BUNDLED_MODEL, is_only_chinese=False):
        language.check(rows.name, list(texts))  # nobody should pay for garbled text
    if sample is None:
        return list(texts)
    chosen = set(heapq.nsmallest(sample, texts, key=lambda t: hashlib.sha256(t.encode()).digest()))
    return [text for text in texts if text in chosen]


def label_file(
    source: ReviewFile,
    output: Path,
    written_as: str,
    service: Service,
    prompt: Prompt,
    sample: int | None = None,
) -> None:
    """Each distinct review ends in ``output`` or, with the reason, in ``.failed.csv`` beside it."""
    failed_file, answers_file = map(output.with_suffix, (".failed.csv", ".answers"))
    for path in (output, failed_file, answers_file):
        check_not_input(path, source.path)
    texts = reviews_to_label(source, sample)
    with _kept_answers(answers_file) as journal:
        if output.exists() and not (output.is_file() and journal.get(file_digest(output))):
            raise PingxiError(f"{output} exists, and may hold your corrections: name a new file")
        outcomes, stop = _outcomes(texts, service, prompt, journal)
        labels = {text: own for text in texts if isinstance(own := outcomes.get(text), list)}
        if stop and not labels:
            raise PingxiError(stop)
        failures = [(t, outcomes.get(t, "the run stopped first")) for t in texts if t not in labels]
        if failures:
            with open_output(failed_file) as file:
                write_csv(file, [("text", "reason"), *failures])
        else:
            failed_file.unlink(missing_ok=True)
        if not labels:
            raise PingxiError(f"no review could be labelled: {failed_file} gives the reasons")
        _write(labels, output, written_as, prompt.categories)
        journal.put(file_digest(output), True)
    counts = f"{len(labels):,}", f"{sum(map(len, labels.values())):,}"
    logger.info("Wrote %s reviews, with %s opinions, to %s", *counts, output)
    if failures:
        left = (
            f"{len(failures):,} of {len(texts):,} reviews are not labelled, and are listed in "
            f"{failed_file}. The same command asks again about those alone"
        )
        if stop:
            raise PingxiError(f"{stop}. {left}")
        logger.warning("%s", left)


@contextmanager
def _kept_answers(path: Path) -> Iterator[Journal]:
    """Unlike extract's journal, this outlives the run: its answers were paid for."""
    with sole_writer(path):
        path.touch(0o600)
        try:
            with path.open("a+b") as file:
                yield Journal(file)
        finally:
            if not path.stat().st_size:
                path.unlink()


def _outcomes(
    texts: Sequence[str], service: Service, prompt: Prompt, journal: Journal
) -> tuple[dict[str, Outcome], str | None]:
    """What is known of each review, and why the run stopped early if it did."""
    asked = json_line([service.url, service.model, service.options, prompt.text])
    identity = hashlib.sha256(asked).hexdigest()
    outcomes = {text: kept for text in texts if (kept := journal.get([identity, text])) is not None}
    if not (waiting := [text for text in texts if text not in outcomes]):
        return outcomes, None

    def settle(text: str, outcome: Outcome) -> None:
        outcomes[text] = outcome
        if isinstance(outcome, list):
            journal.put([identity, text], outcome)
        bar.update()

    asking, stop = Asking(service, prompt, settle), None
    logger.info("Sending %s reviews to %s at %s", f"{len(waiting):,}", service.model, service.host)
    with tqdm(total=len(texts), initial=len(outcomes), unit=" reviews", disable=None) as bar:
        try:
            asking.run(waiting, has_labelled=bool(outcomes))
        except StoppedError as error:
            stop = f"cannot go on with the LLM at {service.host}: {error}"
    if (chat := asking.chat).tokens_in:
        logger.info(
            "It counted %s tokens in and %s out", f"{chat.tokens_in:,}", f"{chat.tokens_out:,}"
        )
    return outcomes, stop


def _write(
    labels: Mapping[str, list[Opinion]], output: Path, kind: str, categories: Sequence[str]
) -> None:
    if kind not in ("jsonl", "csv", "xlsx"):
        save_tasks(((*pair, None) for pair in labels.items()), output, kind, categories)
        return
    with open_output(output) as file:
        if kind == "jsonl":
            file.writelines(json_line({"text": t, "opinions": own}) for t, own in labels.items())
        else:
            answered = ((Row(0, text, {"text": text}), own) for text, own in labels.items())
            rows = flat_rows(answered, ["text"], "opinions")
            (write_csv if kind == "csv" else write_xlsx)(file, rows)
