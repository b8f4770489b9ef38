"""A packing as an SVG picture."""

from itertools import combinations
from math import dist

SIDE = 600
MARGIN = 30
CAPTION = 44
INK = "#16324a"
SMALLEST_COLOUR = (214, 240, 232)
LARGEST_COLOUR = (58, 150, 190)
TOUCHING = 1e-6
LABELLED_RADIUS = 0.02


def draw(centers: list[list[float]], radii: list[float]) -> str:
    """Shade the circles by size, number them, and mark where two touch."""
    width, height = SIDE + 2 * MARGIN, SIDE + 2 * MARGIN + CAPTION
    caption = f"{len(radii)} circles, sum of radii {sum(radii):.6f}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" text-anchor="middle">',
        f"<title>{caption}</title>",
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<rect x="{MARGIN}" y="{MARGIN}" width="{SIDE}" height="{SIDE}" fill="#faf6ec" '
        f'stroke="{INK}" stroke-width="2"/>',
        *(_circle(index, centers[index], radii) for index in range(len(radii))),
        *_contacts(centers, radii),
        f'<text x="{width / 2}" y="{height - MARGIN}" font-size="20" fill="{INK}">{caption}</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)


def _on_page(x: float, y: float) -> tuple[float, float]:
    return round(MARGIN + x * SIDE, 2), round(MARGIN + (1 - y) * SIDE, 2)


def _circle(index: int, center: list[float], radii: list[float]) -> str:
    x, y = _on_page(*center)
    radius, spread = radii[index], max(radii) - min(radii)
    size = (radius - min(radii)) / spread if spread > TOUCHING else 0.5
    ends = zip(SMALLEST_COLOUR, LARGEST_COLOUR, strict=True)
    fill = "".join(f"{round(low + size * (high - low)):02x}" for low, high in ends)
    disc = (
        f'<circle cx="{x}" cy="{y}" r="{radius * SIDE:.2f}" fill="#{fill}" stroke="{INK}">'
        f"<title>circle {index}, radius {radius:.6f}</title></circle>"
    )
    label = f'<text x="{x}" y="{y + 5:.2f}" font-size="14" fill="{INK}">{index}</text>'
    return disc + label if radius >= LABELLED_RADIUS else disc


def _contacts(centers: list[list[float]], radii: list[float]) -> list[str]:
    dots = []
    for (a, ra), (b, rb) in combinations(zip(centers, radii, strict=True), 2):
        if ra and rb and dist(a, b) - ra - rb < TOUCHING:
            x, y = _on_page(*((p * rb + q * ra) / (ra + rb) for p, q in zip(a, b, strict=True)))
            dots.append(f'<circle cx="{x}" cy="{y}" r="3" fill="#e4572e"/>')
    return dots
