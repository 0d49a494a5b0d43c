"""Fetches a package's source into the cache: from a git repository, or from the package index."""

import hashlib
import re
import shutil
import sys
import tarfile
import tempfile
import tomllib
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

from lab.core.errors import BadInput, BuildFailed
from lab.core.messages import address
from lab.core.paths import building, cache_dir, cached, typed_path
from lab.frameworks import installers

GIT = "git+"


@dataclass(frozen=True)
class Repository:
    url: str
    """Or a path on this machine."""
    ref: str = ""
    """A branch, tag or commit. Without one, the default branch."""

    @classmethod
    def parse(cls, text: str) -> Self:
        url, _, ref = text.removeprefix(GIT).partition("#")
        try:
            parts = urlsplit(url)
            _ = parts.port  # raises where a / or a # has cut a password short
        except ValueError:
            raise BadInput("That repository's address cannot be read. Percent-encode its password.") from None
        url = unquote(parts.path) if url.startswith("file://") else url
        if not re.fullmatch(r"[^-\0][^\0]*", url) or not re.fullmatch(r"(\w[\w./+@-]*)?", ref):
            raise BadInput(f"A repository is written {GIT}URL#REF, where REF is a branch, a tag or a commit.")
        return cls(url, ref)

    def __str__(self) -> str:
        return f"{GIT}{self.url}{f'#{self.ref}' if self.ref else ''}"

    @property
    def is_local(self) -> bool:
        """As git tells a path from `host:path`."""
        return ":" not in self.url.partition("/")[0]

    def without_credentials(self) -> Self:
        if "://" not in self.url:
            return self
        parts = urlsplit(self.url)
        # Over HTTP a token may stand as the user's name, or in the query. Over ssh the name is needed, and no secret.
        user = f"{parts.username}@" if parts.username and parts.scheme == "ssh" else ""
        return replace(self, url=f"{parts.scheme}://{user}{parts.netloc.rpartition('@')[2]}{parts.path}")

    @contextmanager
    def checked_out(self) -> Iterator[tuple[Path, str]]:
        """The folder and its commit. Only that commit is fetched, as a history can be gigabytes."""
        url = str(typed_path(self.url).resolve()) if self.is_local else self.url
        folder = cached(cache_dir() / "repositories" / address(url), lambda new: self._git(new, "init", "--quiet"))
        with building(folder):
            (folder / ".git" / "index.lock").unlink(missing_ok=True)  # left by a lab that was killed
            (folder / ".git" / "shallow.lock").unlink(missing_ok=True)
            commit = self._fetch(folder, url)
            self._git(folder, "checkout", "--quiet", "--force", "--detach", commit)
            self._git(folder, "clean", "-ffdxq")
            if (folder / ".gitmodules").exists():
                self._git(folder, "config", "remote.origin.url", url)  # which a submodule's may be relative to
                self._git(folder, "submodule", "update", "--init", "--recursive", "--force", "--depth=1")
            yield folder, commit

    def _fetch(self, folder: Path, url: str) -> str:
        def commit(name: str, place: Path = folder) -> str:
            return self._git(place, "rev-parse", "--verify", f"{name}^{{commit}}").strip()

        def fetched(name: str) -> str:
            self._git(folder, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, name)
            return commit("FETCH_HEAD")

        if not re.fullmatch(r"[0-9a-f]{7,40}", self.ref):
            return fetched(self.ref or "HEAD")
        for way in (commit, fetched):
            with suppress(BuildFailed):
                return way(self.ref)
        # A server takes only a whole hash, which the list of its commits gives.
        with tempfile.TemporaryDirectory(dir=folder.parent) as commits:
            self._git(Path(commits), "clone", "--quiet", "--bare", "--no-local", "--filter=tree:0", "--", url, ".")
            return fetched(commit(self.ref, Path(commits)))

    def _git(self, folder: Path, *arguments: str) -> str:
        shown = self.without_credentials()
        failure = (
            f"{shown} could not be fetched. Check the address, your access, and the branch, tag or commit after #."
        )
        try:
            return installers.git(arguments, folder, failure)
        except BuildFailed as error:
            # git repeats the address, whole or in part.
            raise BuildFailed(re.sub(r"(https?://)(?:[^/\s]*@)?([^?\s]*)(?:\?[^\s']*)?", r"\1\2", str(error))) from None


def published(package: str, version: str) -> Path:
    """The folder of a release's source distribution."""
    failure = f"The source of {package} {version} could not be fetched from its index. Give NAME@{GIT}URL#TAG instead."

    def fill(folder: Path) -> None:
        (folder / "wanted.in").write_text(f"{package}=={version}")
        arguments = ["pip", "compile", "wanted.in", "--no-deps", "--format", "pylock.toml", "--python", sys.executable]
        (listed,) = tomllib.loads(installers.uv(arguments, folder, failure))["packages"]
        if not (sdist := listed.get("sdist")):
            raise BuildFailed(failure)
        try:
            url = sdist.get("url") or (folder / sdist["path"]).resolve().as_uri()
            with urllib.request.urlopen(url, timeout=60) as answer, (folder / "archive").open("w+b") as file:
                shutil.copyfileobj(answer, file)
                file.seek(0)
                found = hashlib.file_digest(file, "sha256").hexdigest()
            if sdist.get("hashes", {}).get("sha256", found) != found:
                raise OSError("its checksum does not match the index's")
            with tarfile.open(folder / "archive") as archive:
                archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python lacks it
                archive.extractall(folder / "source")
        except (OSError, tarfile.TarError) as error:
            raise BuildFailed(f"{failure}\n{error}") from None
        (folder / "archive").unlink()

    return next((cached(cache_dir() / "sources" / address([package, version]), fill) / "source").iterdir())
