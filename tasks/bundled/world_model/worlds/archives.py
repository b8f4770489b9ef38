"""Reads an npz file, without unpickling or unpacking more than a task can hold."""

import math
import zlib
from pathlib import Path
from tokenize import TokenError
from zipfile import BadZipFile, ZipFile, ZipInfo

from numpy.lib import format as npy

from .model import Array
from .recording import REQUIRED, BadData, Recording, roles_among
from .transitions import MAX_NUMBERS
from .words import listed

MAX_MEGABYTES = 65
DAMAGE = (BadZipFile, EOFError, OSError, RuntimeError, TokenError, ValueError, zlib.error)


def read_archive(path: Path) -> Recording:
    try:
        with ZipFile(path) as archive:
            return _read(archive)
    except DAMAGE:
        raise BadData("it is damaged, or not an npz file as numpy.savez writes them.") from None


def _read(archive: ZipFile) -> Recording:
    members = archive.infolist()
    names = [member.filename.removesuffix(".npy") for member in members]
    roles = roles_among([name.lower() for name in names])
    if missing := [role for role in REQUIRED if role not in roles]:
        raise BadData(f"it lacks {listed(missing)}. Its arrays are: {listed(names) or 'none'}.")
    if sum(members[at].file_size for at in roles.values()) > MAX_MEGABYTES * 1e6:
        raise BadData(f"it unpacks to more than the limit of {MAX_MEGABYTES} MB.")
    arrays = {role: _array(archive, members[at], names[at]) for role, at in roles.items()}
    unused = [name for at, name in enumerate(names) if at not in roles.values()]
    return Recording(arrays, notes=[f"Arrays left unread: {listed(unused)}."] if unused else [])


def _array(archive: ZipFile, member: ZipInfo, name: str) -> Array:
    with archive.open(member) as file:
        is_first_format = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_format else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if dtype.hasobject:
            raise BadData(
                f"{name} holds pickled objects, which are never loaded. Ragged arrays are saved "
                "that way: give every row the same length, and use numbers only."
            )
        if dtype.kind not in "biuf":
            raise BadData(f"{name} holds {dtype.name}, where real numbers belong.")
        if math.prod(shape) > MAX_NUMBERS:
            raise BadData(f"{name} holds more than the limit of {MAX_NUMBERS:,} numbers.")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
