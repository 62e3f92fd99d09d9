"""Small plots as inline SVG: they need no script, and no plotting library has to be loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: dict[float, str]

    @classmethod
    def spanning(cls, label: str, values: ArrayLike, percent: bool = False) -> Self:
        """Round limits and about five ticks, around every finite value."""
        finite = np.asarray(values, dtype=float)
        finite = finite[np.isfinite(finite)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
        rough = (high - low or abs(high) or 1) / 5.5
        steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
        step = steps[steps >= rough][0]
        first = np.floor(low / step + 1e-9)
        places = np.arange(first, max(np.ceil(high / step - 1e-9), first + 1) + 1) * step + 0.0
        ticks = {float(t): f"{t * 100:g}%" if percent else f"{t:,g}" for t in places}
        return cls(label, places[0], places[-1], ticks)

    @classmethod
    def of_labels(cls, labels: Sequence[str], label: str = "") -> Self:
        return cls(label, -0.5, len(labels) - 0.5, dict(enumerate(labels)))

    def place(self, values: ArrayLike, start: float, end: float) -> np.ndarray:
        share = (np.asarray(values, dtype=float) - self.low) / (self.high - self.low)
        return np.asarray(start + np.clip(share, -5, 5) * (end - start))


class Plot:
    """Marks take their colours from the page's style sheet, by `style`."""

    def __init__(
        self, title: str, x: Axis, y: Axis, height: int = 330, slant: bool = False
    ) -> None:
        self.x, self.y = x, y
        left, top, right, bottom = 58, 10, 404, height - (84 if slant else 44)
        self._box = left, top, right, bottom
        described = {"class": "plot", "role": "img", "aria-label": title}
        self._root = Element("svg", described, viewBox=f"0 0 420 {height}")
        for value, text in y.ticks.items():
            at = y.place(value, bottom, top)
            _add(self._root, "line", "grid", x1=left, x2=right, y1=at, y2=at)
            _add(self._root, "text", "tick end", text, x=left - 7, y=at + 4)
        for value, text in x.ticks.items():
            at = x.place(value, left, right)
            if slant:
                turn = f"translate({at + 4:.1f} {bottom + 14}) rotate(-35)"
                cut = text if len(text) < 17 else f"{text[:15]}…"
                _add(self._root, "text", "tick end", cut, transform=turn)
            else:
                _add(self._root, "text", "tick", text, x=at, y=bottom + 17)
        _add(self._root, "text", "label", x.label, x=(left + right) / 2, y=height - 6)
        turn = f"translate(13 {(top + bottom) / 2}) rotate(-90)"
        _add(self._root, "text", "label", y.label, transform=turn)
        # A nested picture clips whatever leaves the axes.
        frame = {"x": left, "y": top - 4, "width": right - left + 4, "height": bottom - top + 8}
        view = " ".join(map(str, frame.values()))
        self._marks = _add(self._root, "svg", "marks", "", viewBox=view, **frame)

    def line(self, x: ArrayLike, y: ArrayLike, style: str) -> None:
        _add(self._marks, "polyline", f"line {style}", points=self._path(x, y))

    def band(self, x: np.ndarray, lower: np.ndarray, upper: np.ndarray, style: str) -> None:
        outline = self._path(np.append(x, x[::-1]), np.append(lower, upper[::-1]))
        _add(self._marks, "polygon", f"area {style}", points=outline)

    def dots(self, x: ArrayLike, y: ArrayLike, style: str) -> None:
        for across, up in self._points(x, y):
            _add(self._marks, "circle", f"dot {style}", cx=across, cy=up, r=3.6)

    def bars(self, x: ArrayLike, y: ArrayLike, width: float, style: str) -> None:
        left, top, right, bottom = self._box
        zero, wide = (
            self.y.place(0, bottom, top),
            width * (right - left) / (self.x.high - self.x.low),
        )
        for across, up in self._points(x, y):
            size = {"width": wide, "height": abs(zero - up)}
            _add(
                self._marks,
                "rect",
                f"bar {style}",
                "",
                x=across - wide / 2,
                y=min(up, zero),
                **size,
            )

    def __html__(self) -> str:
        return Markup(tostring(self._root, encoding="unicode"))

    def _points(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        left, top, right, bottom = self._box
        points = np.column_stack([self.x.place(x, left, right), self.y.place(y, bottom, top)])
        return np.asarray(points[np.isfinite(points).all(axis=1)])

    def _path(self, x: ArrayLike, y: ArrayLike) -> str:
        return " ".join(f"{across:.1f},{up:.1f}" for across, up in self._points(x, y))


def _add(parent: Element, tag: str, style: str, text: str = "", **values: object) -> Element:
    shown = {k: v if isinstance(v, str) else f"{v:.1f}" for k, v in values.items()}
    element = SubElement(parent, tag, {"class": style, **shown})
    element.text = text
    return element
