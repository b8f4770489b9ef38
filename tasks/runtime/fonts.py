"""What Matplotlib's font can show. It draws any other letter as a box."""

from matplotlib.font_manager import FontProperties, findfont, get_font


def can_draw(text: str) -> bool:
    font = get_font(findfont(FontProperties()))
    return all(font.get_char_index(ord(letter)) for letter in "".join(text.split()))
