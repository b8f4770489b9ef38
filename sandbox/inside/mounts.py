"""Large data, which jobs read where it lies."""

import os
import stat
from collections.abc import Iterator

from atoll.sandbox.inside.folders import walk
from atoll.sandbox.inside.linux import Unsupported
from atoll.sandbox.inside.settings import EVALUATORS_GROUP
from atoll.sandbox.interface import Mount


def admit_to_container(mount: Mount) -> None:
    """Keep hidden data to evaluators, and make sure that the engine mounted what the host has."""
    if not mount.public:
        os.chown(os.path.dirname(mount.path), 0, EVALUATORS_GROUP)
        os.chmod(os.path.dirname(mount.path), 0o750)
    sizes = []
    for path, status in _entries(mount.path):
        needed = stat.S_IROTH | (stat.S_IXOTH if stat.S_ISDIR(status.st_mode) else 0)
        if status.st_mode & needed != needed:
            raise Unsupported(
                f"data.{mount.name}: under Docker each job is another user, who may not read "
                f"{os.path.relpath(path, os.path.dirname(mount.path))!r}. "
                "Run chmod -R a+rX on the data, or use sandbox.kind=native."
            )
        if stat.S_ISREG(status.st_mode):
            sizes.append(status.st_size)
    if (len(sizes), sum(sizes)) != (mount.files, mount.size):
        raise Unsupported(
            f"data.{mount.name}: the Docker engine finds {len(sizes):,} files of {sum(sizes):,} "
            f"bytes at its path, and this machine {mount.files:,} of {mount.size:,}. The engine "
            "needs the same data at the same path, on one file system. Or use sandbox.kind=native."
        )


def _entries(top: str) -> Iterator[tuple[str, os.stat_result]]:
    yield top, os.stat(top)
    yield from walk(top)
