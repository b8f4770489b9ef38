"""Landlock: an allow-list of files that a process puts on itself and its descendants for good."""

import os
import stat
import struct
from collections.abc import Iterable, Iterator
from functools import cache

from atoll.sandbox.inside.linux import Unsupported, syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, LIST = 1, 1 << 1, 1 << 2, 1 << 3
_MAKE_DEVICES, _TRUNCATE, _DEVICE_IOCTL = 1 << 6 | 1 << 11, 1 << 14, 1 << 15
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _DEVICE_IOCTL
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}
_SCOPE_SOCKETS_AND_SIGNALS = 3
_OPEN_RULE = struct.Struct("=Qi")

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


def restrict(rules: Iterable[Rule], opened: Iterable[bytes] = ()) -> None:
    """Add a layer. An access must be allowed by every layer."""
    attributes = struct.pack("QQQ", _handled(), 0, _SCOPE_SOCKETS_AND_SIGNALS if abi() >= 6 else 0)
    ruleset = syscall(_CREATE_RULESET, attributes, len(attributes), 0)
    for rule in opened:
        syscall(_ADD_RULE, ruleset, 1, rule, 0)
    for rule in open_rules(rules):
        syscall(_ADD_RULE, ruleset, 1, rule, 0)
        os.close(_OPEN_RULE.unpack(rule)[1])
    syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def open_rules(rules: Iterable[Rule]) -> Iterator[bytes]:
    """As the kernel takes them. Each holds a descriptor, and can serve many layers."""
    for path, rights in rules:
        try:
            target = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= _FILE_RIGHTS
        yield _OPEN_RULE.pack(rights & _handled(), target)


def _handled() -> int:
    return (1 << _RIGHTS_BY_ABI.get(abi(), 16)) - 1
