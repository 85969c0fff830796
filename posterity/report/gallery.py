"""A run's figures, as SVG files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from urllib.parse import quote

Files = Mapping[str, bytes]

_LONGEST_NAME = 100


@dataclass(frozen=True)
class Gallery:
    """The figures of the run as a whole, of each model and of each ANOVA, by file name."""

    run: Files = field(default_factory=dict)
    models: Mapping[str, Files] = field(default_factory=dict)
    anova: Mapping[str, Files] = field(default_factory=dict)

    def files(self) -> dict[str, bytes]:
        """Return every figure under a name that is safe and distinct within one folder."""
        flat = dict(self.run)
        for kind, owners in (("model", self.models), ("anova", self.anova)):
            for owner, files in owners.items():
                flat |= {f"{kind}.{slug(owner)}.{name}": svg for name, svg in files.items()}
        return flat


def slug(name: str) -> str:
    """Return a user's name as part of a file name, which no other name shares."""
    escaped = re.sub(r"[^\w -]", lambda found: quote(found[0], safe=""), name).replace(".", "%2E")
    if len(escaped.encode()) <= _LONGEST_NAME:
        return escaped
    return f"{escaped[: _LONGEST_NAME // 5]}~{sha256(name.encode()).hexdigest()[:12]}"


def figure_file(kind: str, subject: str = "") -> str:
    """Name the file of a kind of figure, which may be one of several with different subjects."""
    return f"{kind}.{slug(subject)}.svg" if subject else f"{kind}.svg"
