"""What a native job may read of this machine."""

import os
import site
import sys
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob

from atoll.sandbox.inside import gpu
from atoll.sandbox.inside.landlock import LIST, READ, WRITE, Rule
from atoll.sandbox.inside.linux import Unsupported
from atoll.sandbox.inside.settings import PACKAGE_FORMS, Settings

_PROGRAM_FOLDERS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include")
_SYSTEM = (
    *(f"{top}/{name}" for top in ("", "/usr", "/usr/local") for name in _PROGRAM_FOLDERS),
    *("/usr/share", "/nix/store", "/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime"),
    *("/etc/fonts", "/etc/mime.types", "/etc/os-release", "/etc/ssl/openssl.cnf"),
    *("/dev/zero", "/dev/random", "/dev/urandom"),
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
)
_NETWORK = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services"),
    *("/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust"),
)
_NULL = ("/dev/null", WRITE)


class Readable:
    def __init__(self, settings: Settings) -> None:
        self._root = settings["root"]
        self._imported = _existing([*_import_folders(), settings["packages"] or ""])
        self._allowed = self._imported | _existing(
            [*_SYSTEM, *glob("/etc/java*"), *_installation(), *_granted(settings)]
        )
        self._devices = [_NULL, *(gpu.driver_rules() if settings["gpu"] else ())]
        self._hidden = {*settings["hidden"], *self._copies_of(["atoll", *settings["withheld"]])}
        for folder in (*self._allowed, *(mount["path"] for mount in settings["mounts"])):
            if _holds(folder, self._root):  # Other sandboxes keep their hidden data beside it.
                raise Unsupported(
                    f"The temporary folder lies inside {folder}, which programs may read. "
                    "Set TMPDIR to a folder elsewhere."
                )

    def exact_rules(self) -> list[Rule]:
        paths = [part for path in self._allowed for part in _carve(path, self._hidden)]
        # Importing lists a folder, so the names of hidden files in these stay visible.
        listed = [(folder, LIST) for folder in self._imported if os.path.isdir(folder)]
        return [*((path, READ) for path in paths), *listed, *self._devices]

    def coarse_rules(self) -> list[Rule]:
        """A few rules that cover the exact ones, and nothing under the sandbox's root."""
        paths: set[str] = set()
        for path in self._allowed:
            top = "/" + path.split("/")[1]
            paths.add(path if _holds(top, self._root) else top)
        return [*((path, READ) for path in paths), *self._devices]

    def _copies_of(self, packages: list[str]) -> set[str]:
        """Those of Atoll hold the bundled evaluators."""
        libraries = self._imported | {path for path in self._allowed if "/lib" in path}
        libraries |= {f"{path}/lib" for path in self._allowed}  # a tool may be an environment
        others = (path for top in libraries for path in glob(f"{escape(top)}/python3*/*-packages"))
        names = [form.format(escape(name)) for name in packages for form in PACKAGE_FORMS]
        folders = map(escape, {*libraries, *others})
        return _existing(
            [path for top in folders for end in names for path in glob(f"{top}/{end}")]
        )


def _granted(settings: Settings) -> list[str]:
    network = _NETWORK if settings["network"] else ()
    return [*settings["tools"], *network, *(gpu.toolkit() if settings["gpu"] else ())]


def _environment() -> str:
    return os.path.dirname(os.path.dirname(sys.executable))


def _import_folders() -> list[str]:
    """The standard library and site-packages, found without running any .pth file."""
    base = sys.prefix
    if os.path.exists(f"{_environment()}/pyvenv.cfg"):
        sys.prefix = _environment()  # As `site` will; Debian's layout depends on it.
    folders = site.getsitepackages([sys.prefix, sys.base_prefix])
    sys.prefix = base
    return [*sys.path[1:], *folders]


def _installation() -> list[str]:
    return [
        sys.executable,
        *(f"{sys.base_prefix}/{name}" for name in ("bin", "lib", "include")),
        *glob(f"{escape(_environment())}/pyvenv.cfg"),
        *([f"{_environment()}/bin"] if os.path.exists(f"{_environment()}/pyvenv.cfg") else []),
        f"/etc/python{sys.version_info.major}.{sys.version_info.minor}",
    ]


def _existing(paths: list[str]) -> set[str]:
    return {os.path.realpath(path) for path in paths if os.path.exists(path)}


def _holds(folder: str, path: str) -> bool:
    return path.startswith(folder + "/")


def _carve(path: str, hidden: set[str]) -> Iterator[str]:
    """The largest parts of `path` that hold nothing hidden."""
    if path in hidden:
        return
    if not any(_holds(path, secret) for secret in hidden):
        yield path
        return
    with suppress(OSError):
        for entry in list(os.scandir(path)):
            if not entry.is_symlink():  # A rule on a link would open up its target.
                yield from _carve(entry.path, hidden)
