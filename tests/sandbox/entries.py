"""The entry function that the tests ship into a sandbox."""


def script(cell, argument):
    """Run some source, which sees `cell` and its own inputs, and return its `result`."""
    source, inputs = argument
    names = {"cell": cell, "result": None, **inputs}
    exec("import ctypes, os, signal, socket, subprocess, sys, time\n" + source, names)
    return names["result"]
