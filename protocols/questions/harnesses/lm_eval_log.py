"""The `samples_*.jsonl` that lm-evaluation-harness writes with `--log_samples`."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from foreseal.protocols.questions.harnesses.samples import Log, LoggedSample, texts_in
from foreseal.support import canonical

_REPEATS = "the harness sampled several outputs for each question, and the first is scored"


def is_sample(row: object) -> bool:
    return isinstance(row, dict) and {"doc_id", "doc", "resps"} <= row.keys()


def lm_eval_log(rows: Iterable[dict[str, Any]]) -> Log:
    """Raises ValueError, LookupError or TypeError if a row is not as the harness writes it."""
    samples: dict[bytes, LoggedSample] = {}
    has_repeats = False
    for row in rows:
        sample = _sample(row)
        # The harness writes a sample once for each of its filters.
        if samples.setdefault(canonical.row((row["doc_id"], row["doc"])), sample) != sample:
            raise ValueError(f"{sample.label} has two outputs; keep each run in a file of its own")
        has_repeats |= not sample.candidates and len(row["resps"][0]) > 1
    return Log(list(samples.values()), [_REPEATS] if has_repeats else [])


def _sample(row: dict[str, Any]) -> LoggedSample:
    doc = row["doc"]
    requests = list(_requests(row["arguments"]))
    replies = [each[0] for each in row["resps"]]
    if isinstance(replies[0], str):
        output = replies[0]
        candidates = []
    else:
        # For `acc_mutual_info`, each continuation is also weighed without the question.
        weighed = zip(requests, replies, strict=True)
        likelihoods = [(float(reply[0]), text.strip()) for (asked, text), reply in weighed if asked]
        candidates = [text for _, text in likelihoods]
        is_sound = not any(math.isnan(value) for value, _ in likelihoods)
        output = max(likelihoods, key=lambda pair: pair[0])[1] if is_sound else ""
    return LoggedSample(
        label=f"the sample {row['doc_id']}",
        id=str(doc["id"]) if "id" in doc else None,
        row=int(row["doc_id"]),
        fields=list(texts_in(doc)),
        is_templated=False,
        shown=[requests[0][0]],
        prompt=requests[0][0],
        lists=[list(map(str, each)) for each in doc.values() if isinstance(each, list)],
        output=output,
        candidates=candidates,
    )


def _requests(arguments: Any) -> Iterator[tuple[str, Any]]:
    """Each request's prompt, with its continuation or its settings. Older versions wrote lists."""
    for each in arguments.values() if isinstance(arguments, dict) else arguments:
        prompt, second, *_ = each.values() if isinstance(each, dict) else each
        yield " ".join(texts_in(prompt)), second
