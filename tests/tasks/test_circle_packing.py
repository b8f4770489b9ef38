"""The bundled circle-packing task."""

from xml.etree import ElementTree

import pytest

from tests.support.tasks import as_program, bundled_lab

pytestmark = pytest.mark.asyncio(loop_scope="module")
lab = bundled_lab("circle-packing")

# 25 circles on a grid and one in a gap, all touching, with the rounding that this leaves.
GRID_SUM = 2.5 + 0.1 * (2**0.5 - 1)


def grid(change="pass"):
    return as_program(f"""
        import numpy as np

        def pack():
            steps = np.linspace(0.1, 0.9, 5)
            centers = np.array([(x, y) for x in steps for y in steps] + [(0.2, 0.2)])
            radii = np.array([0.1] * 25 + [0.1 * (2**0.5 - 1)])
            {change}
            return centers, radii
    """)


async def test_the_start_is_sensible_and_has_a_picture(lab):
    result = await lab.evaluate(lab.task.program, "search")
    assert 2.13 < result.score < 2.2
    assert await lab.report(lab.task.program) == result.artifacts
    picture = ElementTree.fromstring(result.artifacts["packing.svg"])
    radii = [float(disc.get("r")) for disc in picture.findall("{*}circle[@stroke]")]
    assert len(radii) == 26
    assert sum(radii) / 600 == pytest.approx(result.score, abs=1e-3)


async def test_touching_circles_pass_and_the_allowance_gains_nothing(lab):
    honest = await lab.evaluate(grid(), "search")
    inflated = await lab.evaluate(grid("radii += 4e-10"), "search")
    assert honest.score == pytest.approx(GRID_SUM, abs=1e-13)
    assert inflated.score <= honest.score


async def test_gini(lab):
    one_circle = await lab.evaluate(grid("radii[1:] = 0"), "search")
    no_circles = await lab.evaluate(grid("radii[:] = 0"), "search")
    assert one_circle.metrics["radius_gini"] == pytest.approx(25 / 26)
    assert no_circles.metrics == {"sum_radii": 0, "radius_gini": 0}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("centers[:] = np.nan", "finite"),
        ("radii[3] = np.inf", "finite"),
        ("radii = radii.astype(str)", "real numbers"),
        ("radii = radii + 0j", "real numbers"),
        ("radii[3] = -1e-12", "Circle 3 has a negative radius"),
        ("radii = radii[:25]", "shape (26,), not (25,)"),
        ("centers = [*centers[1:], [0.5]]", "rows differ"),
        ("return centers, radii, 9.9", "a pair"),
        ("centers[4, 1] += 1e-8", "Circle 4 leaves the square"),
        ("centers[4, 1] = 1e308", "Circle 4 leaves the square"),
        ("radii[25] += 1e-8", "and 25 overlap"),
        ("centers[1] = centers[0]", "Circles 0 and 1 overlap by 0.2"),
    ],
)
async def test_an_invalid_packing_is_rejected(lab, change, message):
    failure = (await lab.evaluate(grid(change), "search")).failure
    assert failure.blame == "candidate"
    assert message in failure.message
