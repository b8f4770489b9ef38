"""Runs each test in a fork of the program's process, so that none sees what another changed.

Inputs and answers are text: standard input and output, or a call's arguments and result as JSON.
"""

import ast
import atexit
import gc
import json
import os
import resource
import signal
import site
import sys
import threading
import traceback
import typing
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from types import CodeType, ModuleType
from typing import IO, Any, NoReturn

MOST_OUTPUT = 64 << 20
ERROR_BYTES = 2000

_play: Callable[[IO[bytes]], None]
"""Runs the program on its standard input, and leaves its answer in the file that it is given."""


def load(path: str, function: str | None) -> bool:
    """Do what all tests share, and return whether the program has its `function`."""
    global _play
    sys.set_int_max_str_digits(0)
    site.setquit()
    atexit._clear()
    path = os.path.abspath(path)
    tree = ast.parse(Path(path).read_bytes(), path)
    code = compile(tree, path, "exec")
    if function is None:
        # Only a script's imports can run before it has input.
        imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        exec(compile(ast.Module(list(imports), []), path, "exec"), {})
        _play = partial(_run_script, code)
        return True
    module = sys.modules["program"] = ModuleType("program")
    # Starter code writes `List[int]` and imports nothing.
    vars(module).update({name: getattr(typing, name) for name in typing.__all__})
    exec(code, vars(module))
    solution = getattr(module, "Solution", None)
    owner = solution() if solution and hasattr(solution, function) else module
    _play = partial(_run_function, getattr(owner, function, None))
    return hasattr(owner, function)


def run(given: str) -> tuple[bool, str, str]:
    """Return whether the program ended well, its answer, and the end of what else it wrote."""
    with ExitStack() as stack:
        stdin, answer, errors = (stack.enter_context(TemporaryFile(buffering=0)) for _ in range(3))
        stdin.write(given.encode(errors="replace"))
        stdin.seek(0)
        child = os.fork()
        if child == 0:
            _be_the_program(stdin, answer, errors)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status < 0:
            errors.write(f"It crashed: {signal.strsignal(-status)}.".encode())
        answer.seek(0)
        errors.seek(max(errors.tell() - ERROR_BYTES, 0))
        output, said = (file.read().decode(errors="replace") for file in (answer, errors))
    return status == 0, output, said.replace(f"{os.getcwd()}{os.sep}", "")


def _be_the_program(stdin: IO[bytes], answer: IO[bytes], errors: IO[bytes]) -> NoReturn:
    status = 1
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (MOST_OUTPUT, MOST_OUTPUT))
        # Real descriptors, since programs also use `open(0)`, `os.read` and `os.write`.
        for descriptor, file in enumerate((stdin, errors, errors)):
            os.dup2(file.fileno(), descriptor)
        streams = [_stream(0, "r"), _stream(1, "w"), _stream(2, "w")]
        sys.stdin, sys.stdout, sys.stderr = streams
        status = _status_of(partial(_play, answer))
        for stream in streams[1:]:
            stream.close()
    finally:
        os._exit(status)


def _stream(descriptor: int, mode: str) -> Any:
    return open(descriptor, mode, encoding="utf-8", closefd=False)


def _status_of(play: Callable[[], None]) -> int:
    try:
        play()
    except SystemExit as leaving:
        if leaving.code in (None, 0):
            return 0
        print(f"It exited with {leaving.code!r}.", file=sys.stderr)
    except BaseException as error:  # noqa: BLE001 - whatever the program raises fails this test
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
        sys.stderr.writelines(report.format())
    else:
        return 0
    return 1


def _run_script(code: CodeType, answer: IO[bytes]) -> None:
    os.dup2(answer.fileno(), 1)
    gc.freeze()  # so that the collection below looks at the program's objects alone
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__, sys.argv = code.co_filename, [code.co_filename]
    try:
        exec(code, vars(main))
    finally:
        # What the interpreter does on its way out, which threads and buffers rely on.
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        if not getattr(sys.stdout, "closed", False):
            sys.stdout.flush()
        vars(main).clear()
        gc.collect()


def _run_function(function: Any, answer: IO[bytes]) -> None:
    result = function(*json.load(sys.stdin, object_hook=_with_int_keys))
    answer.write(json.dumps(result, default=_from_numpy).encode())


def _with_int_keys(mapping: dict[str, Any]) -> dict[Any, Any]:
    """JSON has made strings of them."""
    if all(key.removeprefix("-").isdecimal() and str(int(key)) == key for key in mapping):
        return {int(key): value for key, value in mapping.items()}
    return mapping


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"Return numbers, strings, lists and dicts, not a {type(value).__name__}.")
    return value.tolist()
