"""The shared files, and each job's own area. Nothing here follows a link that a job made."""

import os
import stat
from collections.abc import Iterable, Iterator
from functools import cached_property

from atoll.sandbox.inside.linux import Unsupported
from atoll.sandbox.inside.settings import EVALUATORS_GROUP
from atoll.sandbox.interface import Files, Mount
from atoll.sandbox.names import is_plain_name
from atoll.sandbox.room import is_full

MAX_COLLECTED_FILES = 2000
MAX_COLLECTED_BYTES = 32 << 20

_LINK_WHOLE_FROM = 64
_LONG_PATH = 1000


class Shared:
    """One edition of the public and private files. It lasts while anyone holds it."""

    def __init__(self, root: str, edition: int, *, by_user_id: bool) -> None:
        # A short name, since a link to a long path takes a block of the disk.
        self.public, self.private = f"{root}/public/{edition}", f"{root}/private/{edition}"
        self.public_paths: set[str] = set()
        self._holders = 1
        os.mkdir(self.public)
        os.mkdir(self.private, 0o750)
        if by_user_id:
            os.chown(self.private, 0, EVALUATORS_GROUP)

    def append(self, side: str, path: str, chunk: bytes) -> None:
        target = f"{self.public if side == 'public' else self.private}/{path}"
        os.makedirs(os.path.dirname(target), exist_ok=True)
        _append(target, chunk)
        if side == "public":
            self.public_paths.add(path)

    def link(self, mounts: Iterable[Mount]) -> "Shared":
        """After the last `append`, which must never write through one of these links."""
        for mount in mounts:
            os.symlink(mount.path, f"{self.private}/{mount.name}")
            if mount.public:
                os.symlink(mount.path, f"{self.public}/{mount.name}")
                self.public_paths.add(mount.name)
        return self

    @cached_property
    def public_folders(self) -> dict[str, set[str]]:
        """The paths of the entries of each public folder; the top one is named ''."""
        folders: dict[str, set[str]] = {"": set()}
        for path in self.public_paths:
            while path:
                folders.setdefault(os.path.dirname(path), set()).add(path)
                path = os.path.dirname(path)
        return folders

    @cached_property
    def private_names(self) -> set[str]:
        return set(os.listdir(self.private))

    def hold(self) -> None:
        self._holders += 1

    def release(self) -> None:
        self._holders -= 1
        if self._holders == 0:
            remove_tree(self.public)
            remove_tree(self.private)


class Area:
    """A job's working folder and home. Its name cannot be guessed."""

    def __init__(self, root: str, files: Files, user: int | None) -> None:
        self.path = f"{root}/jobs/{os.urandom(12).hex()}"
        self.work, self.home = f"{self.path}/work", f"{self.path}/home"
        self._user = user
        self._public: set[str] = set()
        self._given = set(files)
        os.mkdir(self.path, 0o710)
        if user is not None:
            os.chown(self.path, 0, user)  # The job cannot open this one up to other jobs.
        self._make_folder(self.work)
        self._make_folder(self.home)
        self._folders = {folder for path in files for folder in _folders_above(path)}
        for folder in sorted(self._folders):
            self._make_folder(f"{self.work}/{folder}")
        for path, content in files.items():
            _append(f"{self.work}/{path}", content)
            self._hand_over(f"{self.work}/{path}")

    def link(self, shared: Shared, *, private: bool) -> None:
        """Add the shared files. The job's own come before private ones, and those before public."""
        self._public = shared.public_paths
        names = shared.private_names - self._given - self._folders if private else set()
        for name in names:
            os.symlink(f"{shared.private}/{name}", f"{self.work}/{name}")
        self._link_public(shared.public_folders[""] - names, shared)

    def collect(self) -> Files | None:
        """The files of a job that has ended, or None if they are too many or out of reach."""
        files: dict[str, bytes] = {}
        room = MAX_COLLECTED_BYTES
        try:
            for path, status in walk(self.work):
                name = path[len(self.work) + 1 :]
                if stat.S_ISREG(status.st_mode) and self._is_wanted(name):
                    room -= status.st_size
                    if room < 0 or len(files) == MAX_COLLECTED_FILES:
                        return None
                    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
                        files[name] = file.read(status.st_size)
        except OSError:
            return None
        return files

    def _is_wanted(self, name: str) -> bool:
        if name in self._given:
            return True
        is_odd = not is_plain_name(name) or "\\" in name or len(os.fsencode(name)) > _LONG_PATH
        return not (is_odd or name in self._public or "__pycache__" in name.split("/"))

    def _link_public(self, paths: set[str], shared: Shared) -> None:
        for path in paths - self._given:
            entries = shared.public_folders.get(path)
            if path in self._folders:
                if entries:
                    self._link_public(entries, shared)
            elif entries and len(entries) < _LINK_WHOLE_FROM:
                self._make_folder(f"{self.work}/{path}")
                self._link_public(entries, shared)
            else:
                os.symlink(f"{shared.public}/{path}", f"{self.work}/{path}")

    def _make_folder(self, path: str) -> None:
        os.mkdir(path, 0o700)
        self._hand_over(path)

    def _hand_over(self, path: str) -> None:
        if self._user is not None:
            os.chown(path, self._user, self._user)


def require_room(root: str) -> None:
    """A job that ran on a full disk may have failed through no fault of its own."""
    if is_full(root):
        raise Unsupported(f"The disk that holds {root} is full.")


def walk(top: str) -> Iterator[tuple[str, os.stat_result]]:
    """Everything below `top`, less what vanishes meanwhile."""
    folders = [top]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    try:
                        status = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
                    if stat.S_ISDIR(status.st_mode):
                        folders.append(entry.path)
                    yield entry.path, status
        except (FileNotFoundError, NotADirectoryError):
            continue


def remove_tree(top: str) -> None:
    """Unlike `shutil.rmtree`, copes with any depth and any permissions."""
    folders = [top]
    for folder in folders:
        for entry in list(os.scandir(folder)):
            path = entry.path
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(path)
                continue
            if not os.access(path, os.R_OK | os.W_OK | os.X_OK, effective_ids=True):
                os.chmod(path, 0o700)
            if len(os.fsencode(path)) > _LONG_PATH:
                path = f"{top}/{os.urandom(12).hex()}"
                os.rename(entry.path, path)
            folders.append(path)
    for folder in reversed(folders):
        os.rmdir(folder)


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _append(path: str, content: bytes) -> None:
    # Files travel without modes, and any of them may be a script.
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o755), "wb") as file:
        file.write(content)
