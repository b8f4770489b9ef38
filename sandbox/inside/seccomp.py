"""The system call filter, which closes what neither Landlock nor a user id covers."""

import ctypes
import errno
import os
import socket
import struct
from collections.abc import Collection

from atoll.sandbox.inside import linux, syscalls
from atoll.sandbox.inside.settings import Settings

Program = list[tuple[int, int, int, int]]
"""Classic BPF instructions. Every path through a program ends in a verdict."""

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE = 0, 4
_SET_MODE_FILTER, _SPEC_ALLOW, _NEW_LISTENER = 1, 4, 8
_PR_SET_SECCOMP, _PR_MODE_FILTER = 22, 2

_ALLOW: Program = [(_RETURN, 0, 0, 0x7FFF0000)]
_ASK_GUARD: Program = [(_RETURN, 0, 0, 0x7FC00000)]
_KILL: Program = [(_RETURN, 0, 0, 0x80000000)]

# From here on, all machines number calls alike, and any but these few is reported as missing.
_FIRST_RECENT = 424
_RECENT_ALLOWED = {
    "pidfd_open": linux.PIDFD_OPEN,
    "faccessat2": 439,
    "epoll_pwait2": 441,
    "landlock_create_ruleset": 444,
    "landlock_add_rule": 445,
    "landlock_restrict_self": 446,
    "futex_waitv": 449,
}

_FORBIDDEN = (
    # Other processes
    *("ptrace", "process_vm_readv", "process_vm_writev", "kcmp", "get_robust_list"),
    *("migrate_pages", "move_pages", "ioprio_set", "perf_event_open"),
    # State that outlives a job
    *("shmget", "shmat", "shmctl", "semget", "semop", "semtimedop", "semctl"),
    *("msgget", "msgsnd", "msgrcv", "msgctl", "mq_open", "mq_unlink"),
    *("add_key", "request_key", "keyctl"),
    # The rest of the machine
    *("inotify_init", "inotify_init1", "fanotify_init", "name_to_handle_at", "open_by_handle_at"),
    *("unshare", "setns", "mount", "bpf", "userfaultfd", "io_setup", "syslog", "quotactl"),
    "seccomp",
)
_ATTRIBUTES = tuple(
    f"{by}{verb}xattr" for by in ("", "l", "f") for verb in ("get", "set", "list", "remove")
)
# The last three pin a whole page for each byte in a buffer. Libraries fall back on plain copying.
_UNCOUNTED_MEMORY = ("memfd_create", "sendfile", "splice", "vmsplice")
_OWNERS_AND_TIMES = ("chown", "fchown", "lchown", "fchownat", "utime", "utimes", "futimesat")

AIMED_AT_A_PROCESS = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"),
    *("sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"),
)
_ALWAYS_GUARDED = ("setsid", "setpgid", "chmod", "fchmod", "fchmodat", "utimensat")

# TCGETS, TCGETS2, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_HARMLESS_IOCTLS = (0x5401, 0x802C542A, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
# The type in an ioctl's second byte: F for NVIDIA's driver, and none for its unified memory.
_NVIDIA_IOCTL_TYPES = (ord("F") << 8, 0)
# F_SETOWN, F_SETOWN_EX, F_SETLEASE, F_NOTIFY: signals to others, and watches on their files
_FORBIDDEN_FCNTLS = (8, 15, 1024, 1026)
# F_GETLK, F_SETLK, F_SETLKW, and the same for open files
_LOCKING_FCNTLS = (5, 6, 7, 36, 37, 38)
_CLONE_NAMESPACES_OR_PARENT = 0x7E020000 | 0x8000
_CLONE_THREAD, _CLONE_FILES = 0x10000, 0x400
_CLOSE_RANGE_UNSHARE = 2


def install(settings: Settings, *, landlock_abi: int | None) -> int | None:
    """Filter this process and its descendants.

    With Landlock, jobs share the user's id, so calls on files and processes go to the guard:
    the result is the descriptor that it listens on.
    """
    rules = _common_rules(settings["network"])
    if settings["gpu"]:
        rules |= _gpu_rules(rules)
    if landlock_abi is not None:
        rules |= _same_user_rules(landlock_abi)
    flags = _SPEC_ALLOW if landlock_abi is None else _SPEC_ALLOW | _NEW_LISTENER
    try:
        listener = _load(rules, "seccomp", _SET_MODE_FILTER, flags)
    except OSError as error:
        remedy = "an engine that runs the image without emulation"
        raise linux.Unsupported(
            f"This kernel refuses a seccomp filter ({error.strerror}). "
            f"Use {remedy if landlock_abi is None else 'Docker, with sandbox.kind=docker'}."
        ) from None
    return None if landlock_abi is None else listener


def refuse_locks() -> None:
    """Add a filter against file locks, which processes that share no folder can still see."""
    denied = _fail(errno.ENOLCK)
    rules = {"flock": denied, "fcntl": _if(1, _LOCKING_FCNTLS, denied, _ALLOW)}
    linux.prctl(linux.SET_NO_NEW_PRIVS, 1)
    _load(rules, "prctl", _PR_SET_SECCOMP, _PR_MODE_FILTER)  # The first filter refuses `seccomp`.


def _load(rules: dict[str, Program], call: str, *arguments: int) -> int:
    architecture, numbers = syscalls.this_machine()
    program = _assemble(architecture, {numbers[n]: rules[n] for n in rules if n in numbers})
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    return linux.syscall(numbers[call], *arguments, header)


def _common_rules(network: bool) -> dict[str, Program]:
    denied = _fail(errno.EPERM)
    families = (socket.AF_INET, socket.AF_INET6) if network else ()
    # The watchdog reads one table of open files for each process.
    shares_files = _if(0, [_CLONE_THREAD], denied, _ALLOW, _CLONE_THREAD | _CLONE_FILES)
    keeps_buffer = _if(2, [socket.SO_SNDBUF], _fail(0), _ALLOW)
    return {
        **dict.fromkeys(_FORBIDDEN, denied),
        **dict.fromkeys(() if network else ("bind", "connect"), denied),
        **dict.fromkeys((*_ATTRIBUTES, "fallocate"), _fail(errno.EOPNOTSUPP)),
        **dict.fromkeys(_UNCOUNTED_MEMORY, _fail(errno.ENOSYS)),
        # The watchdog counts each socket at the default size, so asking for more changes nothing.
        "setsockopt": _if(1, [socket.SOL_SOCKET], keeps_buffer, _ALLOW),
        "socket": _if(0, families, _ALLOW, denied),
        # A datagram socket could send to a named one, even as half of a pair.
        "socketpair": _if(1, [socket.SOCK_STREAM, socket.SOCK_SEQPACKET], _ALLOW, denied, 0xF),
        "clone": _if(0, [0], shares_files, denied, _CLONE_NAMESPACES_OR_PARENT),
        "close_range": _if(2, [0], _ALLOW, denied, _CLOSE_RANGE_UNSHARE),
        "fcntl": _if(1, _FORBIDDEN_FCNTLS, denied, _ALLOW),
        "ioctl": _if(1, _HARMLESS_IOCTLS, _ALLOW, _fail(errno.ENOTTY)),
    }


def _gpu_rules(usual: dict[str, Program]) -> dict[str, Program]:
    """CUDA's driver makes memory files, and listens on a Unix socket, as it starts."""
    packets = _if(1, [socket.SOCK_SEQPACKET], _ALLOW, _fail(errno.EPERM), 0xF)
    return {
        "ioctl": _if(1, _NVIDIA_IOCTL_TYPES, _ALLOW, usual["ioctl"], 0xFF00),
        "socket": _if(0, [socket.AF_UNIX], packets, usual["socket"]),
        "bind": _ALLOW,
        "memfd_create": _ALLOW,
    }


def _same_user_rules(landlock_abi: int) -> dict[str, Program]:
    denied = _fail(errno.EPERM)
    # Before ABI 3, opening a file other than for writing could still truncate it.
    truncating = [os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | 3]
    return {
        **dict.fromkeys(_OWNERS_AND_TIMES, denied),
        **dict.fromkeys(_ALWAYS_GUARDED, _ASK_GUARD),
        **dict.fromkeys(AIMED_AT_A_PROCESS, _if(0, [0], _ALLOW, _ASK_GUARD)),
        "setpriority": _if(0, [os.PRIO_PROCESS], _if(1, [0], _ALLOW, denied), denied),
        "prctl": _if(0, [linux.SET_DUMPABLE], denied, _ALLOW),
        "open": _if(1, truncating, denied, _ALLOW, os.O_TRUNC | 3),
        "openat": _if(2, truncating, denied, _ALLOW, os.O_TRUNC | 3),
        "truncate": _ALLOW if landlock_abi >= 3 else denied,
    }


def _fail(code: int) -> Program:
    return [(_RETURN, 0, 0, 0x00050000 | code)]


def _if(
    argument: int, values: Collection[int], then: Program, otherwise: Program, mask: int = ~0
) -> Program:
    """Branch on the low half of an argument, which is all that the kernel reads of these."""
    tests = [
        (_IF_EQUAL, len(values) - 1 - index + len(otherwise), 0, value)
        for index, value in enumerate(values)
    ]
    load = [(_LOAD, 0, 0, 16 + 8 * argument), (_AND, 0, 0, mask & 0xFFFFFFFF)]
    return [*load, *tests, *otherwise, *then]


def _assemble(architecture: int, rules: dict[int, Program]) -> Program:
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), *_KILL]
    program.append((_LOAD, 0, 0, _NUMBER))
    for number, rule in (rules | dict.fromkeys(_RECENT_ALLOWED.values(), _ALLOW)).items():
        program += [(_IF_EQUAL, 0, len(rule), number), *rule]
    return [*program, (_IF_AT_LEAST, 0, 1, _FIRST_RECENT), *_fail(errno.ENOSYS), *_ALLOW]
