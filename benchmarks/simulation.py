"""Times the simulator against PySD on the same SIR model, once both have loaded it.

python -m benchmarks.simulation [MODEL.mdl]
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pysd

from atoll.tasks.bundled.system_design.dynamics import parse, simulate
from atoll.tasks.bundled.system_design.importing import convert

REPEATS = 15
SIR = """{UTF-8}
Susceptible = INTEG(-Infections, Population - 5) ~~|
Infectious = INTEG(Infections - Recoveries, 5) ~~|
Recovered = INTEG(Recoveries, 0) ~~|
Infections = Transmission * Susceptible * Infectious / Population ~~|
Recoveries = Infectious / Duration ~~|
Transmission = 0.3 ~~|
Duration = 5 ~~|
Population = 1000 ~~|
INITIAL TIME = 0 ~~|
FINAL TIME = 100 ~~|
TIME STEP = 0.03125 ~~|
SAVEPER = TIME STEP ~~|
"""


def cpu_seconds(run: Callable[[], object]) -> float:
    began = time.process_time()
    run()
    return time.process_time() - began


def compare(path: Path) -> None:
    model = parse(convert(path))
    theirs = (pysd.read_vensim if path.suffix == ".mdl" else pysd.read_xmile)(path)
    record, frame = simulate(model), theirs.run()
    for variable in model.recorded:
        np.testing.assert_allclose(record.columns[variable.name], frame[variable.label], 1e-7, 1e-9)
    # In turns, so that both meet the same load on the machine.
    pairs = [
        (cpu_seconds(lambda: simulate(model)), cpu_seconds(theirs.run)) for _ in range(REPEATS)
    ]
    atoll, other = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(
        f"{path.name}: {model.settings.steps:,} steps, equal results, median CPU time of {REPEATS}"
    )
    print(
        f"Atoll {atoll * 1e3:.2f} ms, PySD {other * 1e3:.2f} ms: {other / atoll:.1f} times as fast"
    )


def main() -> None:
    # PySD writes its translation beside the model.
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:]:
            path = Path(shutil.copy(sys.argv[1], folder))
        else:
            path = Path(folder, "sir.mdl")
            path.write_text(SIR)
        compare(path)


if __name__ == "__main__":
    main()
