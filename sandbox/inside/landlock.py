"""Landlock: an allow-list of files that a process puts on itself and its descendants for good."""

import os
import stat
import struct
from collections.abc import Iterable
from functools import cache

from atoll.sandbox.inside.linux import Unsupported, syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, LIST = 1, 1 << 1, 1 << 2, 1 << 3
_MAKE_DEVICES, _TRUNCATE, _DEVICE_IOCTL = 1 << 6 | 1 << 11, 1 << 14, 1 << 15
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _DEVICE_IOCTL
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}
_SCOPE_SOCKETS_AND_SIGNALS = 3

READ = _EXECUTE | _READ_FILE | LIST
WRITE = ~(_MAKE_DEVICES | _DEVICE_IOCTL)
DEVICE = _READ_FILE | _WRITE_FILE | _DEVICE_IOCTL
OVERWRITE = _WRITE_FILE | _TRUNCATE

Rule = tuple[str, int]


@cache
def abi() -> int:
    try:
        return syscall(_CREATE_RULESET, 0, 0, 1)
    except OSError as error:
        raise Unsupported(
            f"This kernel has no Landlock ({error.strerror}). Use Linux 5.13 or later with "
            "landlock in the lsm= boot option, or start Docker and set sandbox.kind=docker."
        ) from None


def restrict(rules: Iterable[Rule]) -> None:
    """Add a layer. An access must be allowed by every layer."""
    handled = (1 << _RIGHTS_BY_ABI.get(abi(), 16)) - 1
    attributes = struct.pack("QQQ", handled, 0, _SCOPE_SOCKETS_AND_SIGNALS if abi() >= 6 else 0)
    ruleset = syscall(_CREATE_RULESET, attributes, len(attributes), 0)
    for path, rights in rules:
        try:
            target = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= _FILE_RIGHTS
        syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & handled, target), 0)
        os.close(target)
    syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
