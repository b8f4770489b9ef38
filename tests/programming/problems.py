"""Small problems, and a scripted model that gets `double` wrong before it gets it right."""

import json

from tests.support.model_server import Say
from tests.support.runs import submit

SECRET = 918273645
"""The input of a hidden test."""

BROKEN = "# broken\nn = int(input()\nprint(n + 2)\n"
WRONG = "# wrong\nn = int(input())\nresult = n + 2\nprint(result)\n"
RIGHT = "# right\nn = int(input())\nresult = n * 2\nprint(result)\n"


def write_problem(folder, inputs, outputs, question="Double the number.", **keys):
    folder.mkdir(parents=True)
    (folder / "question.txt").write_text(question)
    tests = {"inputs": inputs, "outputs": outputs, **keys}
    (folder / "input_output.json").write_text(json.dumps(tests))
    return folder


def doubling(folder, question="Double the number."):
    numbers = [2, 5, 7, SECRET]
    return write_problem(
        folder, [f"{n}\n" for n in numbers], [f"{2 * n}\n" for n in numbers], question
    )


def repairer(seen):
    """It mends only what it is shown: the syntax given the error, the sum given a failed test."""
    heard = "\n".join(message.text for message in seen.messages)
    if "Expected:\n```\n10\n```" in heard and "Double" in seen.system:
        program = RIGHT
    elif "SyntaxError" in heard:
        program = WRONG
    else:
        program = BROKEN
    return answer(seen, f"{program}# {len(heard)}\n")


def answer(seen, program):
    return submit(program) if seen.tools else Say(f"Here.\n```python\n{program}```")
