"""Files in a directory or under an S3 prefix, written whole or not at all."""

import errno
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import fsspec

from posterity.errors import InputError, PosterityError
from posterity.extras import needs_extra

_ADVICE = {
    errno.ENOSPC: "the disk is full. Free some space, with `posterity gc` for one",
    errno.EDQUOT: "your disk quota is full. Free some space, with `posterity gc` for one",
    errno.EROFS: "it is read-only. Choose another with `--store`",
}


class Files:
    """The files under one root. Paths are relative to it, with forward slashes."""

    def __init__(self, location: str) -> None:
        self.directory: Path | None = None
        if location.startswith("s3://"):
            if "@" in location.split("/")[2]:
                raise InputError(
                    "The store's address holds credentials. Leave them out, and set "
                    "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
                )
            with needs_extra("s3", "A store on S3"):
                # Other processes write to the store, so a cached listing would go stale.
                self._fs = fsspec.filesystem("s3", use_listings_cache=False)
            self.location = location.rstrip("/")
        elif "://" in location:
            raise InputError("A store is a directory or an `s3://` address. Correct `--store`.")
        else:
            self._fs = fsspec.filesystem("file")
            self.directory = Path(location).expanduser().resolve()
            self.location = str(self.directory)

    def address(self, path: str) -> str:
        """Return the absolute path or URL of a file."""
        return f"{self.location}/{path}"

    def read(self, path: str) -> bytes | None:
        """Return a file's content, or None if there is no such file."""
        with self._explained("read"), suppress(FileNotFoundError):
            return bytes(self._fs.cat_file(self.address(path)))
        return None

    def read_all(self, paths: Sequence[str]) -> list[bytes | None]:
        """Read many files, overlapping the requests where each is a round trip."""
        if self.directory:
            return [self.read(path) for path in paths]
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(32) as pool:
            return list(pool.map(self.read, paths))

    def names(self, folder: str) -> list[str]:
        """Return the names of the files and folders in `folder`, sorted, without hidden ones."""
        with self._explained("read"), suppress(FileNotFoundError):
            paths = self._fs.ls(self.address(folder), detail=False)
            names = (path.rsplit("/", 1)[-1] for path in paths)
            return sorted(name for name in names if name and not name.startswith("."))
        return []

    def size(self, folder: str) -> int:
        """Return the bytes held under `folder`."""
        with self._explained("read"), suppress(FileNotFoundError):
            return int(self._fs.du(self.address(folder)))
        return 0

    def write(self, path: str, content: bytes) -> None:
        """Write a file, so that a reader sees either the old content or the new."""
        with self._explained("write to"):
            if self.directory:
                with _staged(self.directory / path, content) as staged:
                    staged.replace(self.directory / path)
            else:
                self._fs.pipe_file(self.address(path), content)

    def create(self, path: str, content: bytes) -> bool:
        """Write a file unless it exists. Of several racing writers, exactly one gets True."""
        with self._explained("write to"), suppress(FileExistsError):
            if not self.directory:
                return self._create_object(path, content)
            with _staged(self.directory / path, content) as staged:
                (self.directory / path).hardlink_to(staged)
            return True
        return False

    def delete(self, path: str) -> None:
        """Remove a file, or a folder and all in it, if it exists."""
        with self._explained("delete from"), suppress(FileNotFoundError):
            self._fs.rm(self.address(path), recursive=True)

    def _create_object(self, path: str, content: bytes) -> bool:
        """s3fs raises FileExistsError only for AWS's own wording, so read the server's code."""
        while True:
            try:
                self._fs.pipe_file(self.address(path), content, mode="create")
            except OSError as error:
                code = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code")
                if code == "PreconditionFailed":
                    return False
                if code != "ConditionalRequestConflict":  # A rival's request is still under way.
                    raise
            else:
                return True

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The S3 client's errors have no base in common with OSError.
            raise store_failure(action, self.location, error) from error


def store_failure(action: str, location: str, error: Exception) -> PosterityError:
    """Return an error that names why the store could not be used."""
    if isinstance(error, OSError) and error.errno in _ADVICE:
        cause = _ADVICE[error.errno]
    elif isinstance(error, PermissionError):
        cause = (
            f"permission is denied, so it is read-only or closed to you ({error.strerror or error})"
            ". Correct its permissions or your credentials, or choose another with `--store`"
        )
    else:
        cause = str(error)
    return PosterityError(f"Cannot {action} the store {location}: {cause}.")


@contextmanager
def _staged(target: Path, content: bytes) -> Iterator[Path]:
    """Yield a hidden file beside `target` that holds `content` on disk."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise NotADirectoryError(f"{error.filename} is a file, not a directory") from None
    staged = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with staged.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield staged
    finally:
        staged.unlink(missing_ok=True)
