"""What changed between two runs, in plain sentences."""

import json
from collections import defaultdict
from collections.abc import Iterator

from posterity.posterior.documents import Document
from posterity.report.numbers import estimate
from posterity.report.prose import code, counted, names, sentence


def change_sentences(changes: Document, most: int = 30) -> list[str]:
    """Say what changed in the data, verdicts, specification and estimates: `most` of each."""
    moves = sorted(changes["estimates"], key=lambda change: change["kind"] != "hypothesis")
    kinds = {
        "verdict": map(_verdict, changes["verdicts"]),
        "setting": map(_setting, changes["specification"]),
        "prior": _priors(changes["priors"]),
        "estimate": map(_move, moves),
    }
    told = [text for noun, texts in kinds.items() for text in _few(list(texts), most, noun)]
    return [*_data(changes), *told, *_unmoved(changes)]


def _few(sentences: list[str], most: int, noun: str) -> list[str]:
    rest = len(sentences) - most
    return sentences[:most] + ([f"{counted(rest, f'more {noun}')} changed."] if rest > 0 else [])


def _data(changes: Document) -> Iterator[str]:
    before, after = changes["rows"]["before"], changes["rows"]["after"]
    if before != after:
        yield f"The data went from {before:,} to {counted(after, 'row')}."
    elif changes["data_changed"]:
        yield f"The data still have {counted(after, 'row')}, but the values used differ."
    else:
        yield "The data are the same."
    for change in changes["levels"]:
        for key, verb in (("added", "gained"), ("removed", "lost")):
            if levels := change[key]:
                noun = "level" if len(levels) == 1 else "levels"
                yield f"{code(change['column'])} {verb} the {noun} {names(levels)}."


def _setting(change: Document) -> str:
    key, before, after = code(change["key"]), change["before"], change["after"]
    if before is None or after is None:
        return f"{key} was {'added' if before is None else 'removed'}."
    if change.get("withheld"):
        return f"{key} changed."
    return f"{key} changed from {_value(before)} to {_value(after)}."


def _value(value: object) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return code(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _priors(changes: list[Document]) -> Iterator[str]:
    alike = defaultdict(list)
    for change in changes:
        alike[change["model"], change["before"], change["after"]].append(change["label"])
    for (model, before, after), labels in alike.items():
        subject = f"In {code(model)}, the prior of {names(labels)}"
        yield f"{subject} went from {code(before)} to {code(after)}."


def _verdict(change: Document) -> str:
    subject = change["subject"][:1].upper() + change["subject"][1:]
    return f"{subject}: {sentence(change['after'])} Before: {sentence(change['before'])}"


def _move(change: Document) -> str:
    subject = f"In {code(change['model'])}, {code(change['name'])}"
    return f"{subject} moved from {estimate(change['before'])} to {estimate(change['after'])}."


def _unmoved(changes: Document) -> Iterator[str]:
    if changes["compared"] and not changes["estimates"]:
        yield "No estimate moved by more than its Monte Carlo error explains."
    if unpaired := changes["unpaired"]:
        labels = names(f"{change['model']}: {change['name']}" for change in unpaired)
        yield f"Not compared, since the meaning changed: {labels}."
