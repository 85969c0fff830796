"""The store: immutable artifacts, each a folder of parts that a manifest vouches for."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from posterity.errors import InputError, PosterityError
from posterity.storage.encoding import Document, checksum, key_of, sealed, to_json, unsealed
from posterity.storage.files import Files

FORMAT = 1
DEFAULT_LOCATION = ".posterity"
_MANIFEST = "manifest.json"
_ROOM_BYTES = 4_000_000


class DamagedError(PosterityError):
    """An artifact is missing, or differs from what was written."""


@dataclass(frozen=True)
class Manifest:
    """What an artifact holds. Each part has its `file` and its `sha256`."""

    key: str
    parts: dict[str, dict[str, str]]
    about: Document


class Store:
    """A directory or an S3 prefix. An artifact's key is its folder, such as `fits/1f3a...`."""

    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        """Open a store for reading: the given one, POSTERITY_STORE's, or the default."""
        self.files = Files(str(location or os.environ.get("POSTERITY_STORE") or DEFAULT_LOCATION))
        self.location = self.files.location
        self._check_format()

    @property
    def state(self) -> Path:
        """The directory for the embedded services' databases, which cannot live on S3."""
        from platformdirs import user_state_path

        return self.files.directory or user_state_path("posterity") / key_of(self.location)

    def prepare(self) -> None:
        """Make the store if it is new. Call this before writing to it."""
        if self.files.read("format.json") is None:
            # A directory that already holds the user's own files is not ours to hide from git.
            if self.files.directory and not self.files.names(""):
                self.files.create(".gitignore", b"*\n")
            self.files.create("format.json", to_json({"format": FORMAT}))
        self._check_format()

    def check_room(self) -> None:
        """Raise an error that names the cause if the services' databases have no room to grow."""
        files, probe = Files(str(self.state)), f".{os.getpid()}.probe"
        files.write(probe, os.urandom(_ROOM_BYTES))
        files.delete(probe)

    def put(
        self,
        key: str,
        parts: Mapping[str, bytes],
        about: Document | None = None,
        plain_names: bool = False,
    ) -> None:
        """Write an artifact, unless an intact one has this key. It exists once its manifest does.

        A part's file is named after its content, so that racing writers cannot spoil each other's
        work. `plain_names` is for a key that has only one possible content.
        """
        entries = {}
        for name, content in parts.items():
            digest = checksum(content)
            file = name if plain_names else f"{digest[:12]}-{name}"
            self.files.write(f"{key}/{file}", content)
            entries[name] = {"file": file, "sha256": digest}
        self._commit(Manifest(key, entries, about or {}))

    def copy(self, key: str, target: "Store") -> None:
        """Give `target` an intact copy of an artifact."""
        if target.intact(key):
            return
        manifest = self.manifest(key)
        for name, entry in manifest.parts.items():
            target.files.write(f"{key}/{entry['file']}", self.part(manifest, name))
        target._commit(manifest)

    def manifest(self, key: str) -> Manifest:
        if found := self.manifests([key]):
            return found[0]
        raise self._damaged(f"{key}/{_MANIFEST}")

    def manifests(self, keys: Sequence[str]) -> list[Manifest]:
        """Return the manifests of those artifacts that have a sound one."""
        contents = self.files.read_all([f"{key}/{_MANIFEST}" for key in keys])
        records = zip(keys, map(unsealed, contents), strict=True)
        return [Manifest(**record) for key, record in records if record and record["key"] == key]

    def has_manifest(self, key: str) -> bool:
        """Say whether an artifact was ever finished, whatever its state now."""
        return self.files.read(f"{key}/{_MANIFEST}") is not None

    def get(self, key: str) -> dict[str, bytes]:
        """Return an artifact's parts, each checked against its manifest."""
        manifest = self.manifest(key)
        return {name: self.part(manifest, name) for name in manifest.parts}

    def part(self, manifest: Manifest, name: str) -> bytes:
        """Return one checked part."""
        return self.parts([manifest], name)[0]

    def parts(self, manifests: Sequence[Manifest], name: str) -> list[bytes]:
        """Return the checked part of this name from each of several artifacts."""
        paths = [f"{manifest.key}/{manifest.parts[name]['file']}" for manifest in manifests]
        checked = []
        for manifest, path, content in zip(
            manifests, paths, self.files.read_all(paths), strict=True
        ):
            if content is None or checksum(content) != manifest.parts[name]["sha256"]:
                raise self._damaged(path)
            checked.append(content)
        return checked

    def intact(self, key: str) -> bool:
        """Say whether an artifact exists, with every part as it was written."""
        try:
            self.get(key)
        except DamagedError:
            return False
        return True

    def delete(self, key: str) -> None:
        """Remove an artifact, its manifest first, so that it never exists in part."""
        self.files.delete(f"{key}/{_MANIFEST}")
        self.files.delete(key)

    def _commit(self, manifest: Manifest) -> None:
        path, content = f"{manifest.key}/{_MANIFEST}", sealed(asdict(manifest))
        if not self.files.create(path, content) and not self.intact(manifest.key):
            self.files.write(path, content)

    def _damaged(self, path: str) -> DamagedError:
        remedy = (
            "`posterity forget` the run" if path.startswith("runs/") else "run the analysis again"
        )
        return DamagedError(
            f"{self.files.address(path)} is missing or damaged, so it was not used. "
            f"Restore it from a backup, or {remedy}."
        )

    def _check_format(self) -> None:
        content = self.files.read("format.json")
        if content is None:
            return
        try:
            found = int(json.loads(content)["format"])
        except (ValueError, KeyError, TypeError):
            raise DamagedError(
                f"{self.files.address('format.json')} is damaged. Restore it from a backup."
            ) from None
        if found > FORMAT:
            raise InputError(
                f"The store {self.location} has format {found}, which is newer than the format "
                f"{FORMAT} that this version reads. Upgrade Posterity, or choose another `--store`."
            )
