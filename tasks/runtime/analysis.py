"""The job that runs an agent's script in its workspace."""

import linecache
import os
import sys
from types import ModuleType

from atoll.sandbox.interface import Cell
from atoll.tasks.runtime.scripts import import_from, open_console, own_traceback

SCRIPT_NAME = "<analysis>"


def run(cell: Cell, code: str) -> bool:
    """Run `code` as `__main__`, and say whether it ended well."""
    folder = os.getcwd()
    open_console(folder)
    import_from(folder)
    script = f"{folder}/{SCRIPT_NAME}"
    # The script is no file, so that it stays out of the workspace; tracebacks still quote it.
    linecache.cache[script] = (len(code), None, [f"{line}\n" for line in code.split("\n")], script)
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = script
    sys.argv = [SCRIPT_NAME]
    try:
        exec(compile(code, script, "exec", dont_inherit=True), vars(main))
    except SystemExit as leaving:
        if leaving.code not in (None, 0):
            print(f"SystemExit: {leaving.code}", file=sys.stderr)
            return False
    except BaseException as error:  # noqa: BLE001 - whatever the script raises is its result
        print(own_traceback(error, folder), file=sys.stderr)
        return False
    finally:
        # Closes the files that the script left open, as the interpreter's exit would.
        vars(main).clear()
    return True
