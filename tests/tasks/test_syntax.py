import ast
import gc

from atoll.tasks.syntax import parse_python


def test_a_parse_survives_collections_that_parse_too():
    def parse_another(*_):
        ast.parse("1")

    gc.callbacks.append(parse_another)
    try:
        module = parse_python("x = [1, 2]\n" * 2000)
    finally:
        gc.callbacks.remove(parse_another)

    assert len(module.body) == 2000
    assert gc.isenabled()
