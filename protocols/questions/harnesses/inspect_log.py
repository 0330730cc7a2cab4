"""A log of Inspect, as `.eval` or `.json`. Reading it needs no Inspect, and runs none of its code."""

import zipfile
from collections.abc import Iterable, Iterator
from copy import copy
from io import BytesIO
from typing import Any
from zlib import crc32

from foreseal.protocols.questions.harnesses.samples import Log, LoggedSample, texts_in
from foreseal.support import canonical, limits
from foreseal.support.errors import InputError
from foreseal.support.packing import INSPECT_JOURNAL, damage_named, too_large
from foreseal.support.rows import whole_json

_HEADERS = ("header.json", INSPECT_JOURNAL)
_ZSTD = 93
CUTS = ("max_tokens", "model_length", "content_filter")
_OWN_TASK = "foreseal/forecast"


def is_json_log(value: object) -> bool:
    return isinstance(value, dict) and {"version", "eval", "plan"} <= value.keys()


def json_log(log: dict[str, Any]) -> Log:
    """Raises ValueError, LookupError or TypeError if it is not as Inspect writes it."""
    return _log(log, log.get("samples") or ())


def zipped_log(data: bytes, name: object) -> Log | None:
    """None if this is no `.eval` file. Raises as `json_log` does."""
    if not data.startswith(b"PK") or not any(each.encode() in data for each in _HEADERS):
        return None
    with damage_named(name, "zip"):
        archive = zipfile.ZipFile(BytesIO(data))
    members = {each.filename: each for each in archive.infolist()}  # a retry writes a name again
    if (header := next(filter(members.__contains__, _HEADERS), None)) is None:
        return None
    wanted = [members[each] for each in members if each.startswith("samples/") and each[-1] != "/"]
    allowed = limits.unpacked(len(data))
    if sum(each.file_size for each in wanted) > allowed:
        raise too_large(name, allowed)
    samples = (_member(archive, each, name) for each in wanted)
    return _log(_member(archive, members[header], name), samples)


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: object) -> Any:
    if member.file_size > limits.DOCUMENT_BYTES:
        raise too_large(name, limits.DOCUMENT_BYTES)
    with damage_named(name, "zip"):
        if member.compress_type == _ZSTD:  # which zipfile reads only from Python 3.14 on
            import pyarrow

            packed = copy(member)
            packed.compress_type = zipfile.ZIP_STORED
            packed.file_size = member.compress_size
            del packed.CRC
            stream = pyarrow.CompressedInputStream(BytesIO(archive.read(packed)), "zstd")
        elif member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            stream = archive.open(member)
        else:
            raise InputError(f"{name}: this zip has a rare method; convert the log to JSON")
        if crc32(data := stream.read(member.file_size)) != member.CRC:
            raise ValueError(f"{member.filename} does not match its checksum")
    return canonical.loads(whole_json(data, name))


def _log(header: dict[str, Any], samples: Iterable[dict[str, Any]]) -> Log:
    taken = []
    failed = 0
    has_epochs = False
    for sample in samples:
        if sample["epoch"] != 1:
            has_epochs = True
        elif sample.get("error"):
            failed += 1
        else:
            taken.append(_sample(sample))
    notes = ["it has several epochs, and the first is scored"] if has_epochs else []
    if failed:
        notes.append(f"samples that ended in an error, and count as missing: {failed:,}")
    if (status := header.get("status", "started")) != "success":
        notes.append(f"the run's status is {status}; `inspect eval-retry` can finish it")
    return Log(taken, notes, is_of_forms=header["eval"]["task"] == _OWN_TASK)


def _sample(sample: dict[str, Any]) -> LoggedSample:
    attached = sample.get("attachments") or {}

    def words(content: Any) -> str:
        texts = [content] if isinstance(content, str) else _text_parts(content)
        return "\n".join(attached.get(each.removeprefix("attachment://"), each) for each in texts)

    given = sample["input"]
    messages = [{"role": "user", "content": given}] if isinstance(given, str) else given
    asked = [words(each["content"]) for each in messages if each["role"] == "user"]
    sent = sample.get("messages") or messages  # a solver adds the options to the input
    metadata = sample.get("metadata") or {}
    replies = sample["output"].get("choices") or ()
    choices = sample.get("choices") or []
    return LoggedSample(
        label=f"the sample {sample['id']}",
        # A number is Inspect's own count of the samples, from 1.
        id=str(metadata["id"]) if "id" in metadata else _if_text(sample["id"]),
        row=None,
        fields=asked[-1:],
        is_templated=True,
        shown=[*(words(each["content"]) for each in messages), *choices, *texts_in(metadata)],
        prompt="\n".join(words(each["content"]) for each in sent if each["role"] == "user"),
        lists=[choices],
        output=words(replies[0]["message"]["content"]) if replies else "",
        is_cut=any(each.get("stop_reason") in CUTS for each in replies[:1]),
    )


def _text_parts(content: Iterable[dict[str, Any]]) -> Iterator[str]:
    """Neither images nor reasoning."""
    return (each["text"] for each in content if each["type"] == "text")


def _if_text(id: object) -> str | None:
    return id if isinstance(id, str) else None
