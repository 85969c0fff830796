"""What changed between two runs, in plain sentences."""

import json
from collections.abc import Iterator

from posterity.posterior.documents import Document
from posterity.report.numbers import estimate
from posterity.report.prose import code, counted, names, sentence

_MOST_OF_A_KIND = 10
# A query, a list of files, declared levels, a grid or a hypothesis can spell out an id.
_PRIVATE_KEYS = frozenset({"data", "factors", "effects", "hypotheses"})


def change_sentences(changes: Document) -> list[str]:
    """Say what changed in the data, the specification, the verdicts and the estimates."""
    return [
        *_data(changes),
        *_few([_setting(change) for change in changes["specification"]], "setting"),
        *_few([_prior(change) for change in changes["priors"]], "prior"),
        *_few([_verdict(change) for change in changes["verdicts"]], "verdict"),
        *_few([_move(change) for change in changes["estimates"]], "estimate"),
        *_unmoved(changes),
    ]


def _few(sentences: list[str], noun: str) -> list[str]:
    rest = len(sentences) - _MOST_OF_A_KIND
    more = [f"{counted(rest, f'more {noun}')} changed."] if rest > 0 else []
    return sentences[:_MOST_OF_A_KIND] + more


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
    if _PRIVATE_KEYS.intersection(change["key"].split(".")) and "contrasts" not in change["key"]:
        return f"{key} changed."
    return f"{key} changed from {_value(before)} to {_value(after)}."


def _value(value: object) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return code(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _prior(change: Document) -> str:
    subject = f"In {code(change['model'])}, the prior of {code(change['label'])}"
    return f"{subject} went from {code(change['before'])} to {code(change['after'])}."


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
