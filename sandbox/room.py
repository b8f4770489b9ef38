"""When the disk that holds the jobs' files counts as full, to the host and the supervisor alike."""

import os

LEAST_ROOM_MB = 32


def is_full(folder: str | os.PathLike[str]) -> bool:
    disk = os.statvfs(folder)
    has_a_size = disk.f_blocks > 0
    return has_a_size and disk.f_bavail * disk.f_frsize < LEAST_ROOM_MB << 20
