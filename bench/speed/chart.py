"""The README's chart."""

from pathlib import Path

from matplotlib.figure import Figure

from bench.speed.rivals import OURS


def draw(rates: dict[str, float], title: str, path: Path) -> None:
    names = sorted(rates, key=rates.__getitem__)
    figure = Figure(figsize=(6.4, 0.9 + 0.32 * len(names)), layout="constrained")
    axes = figure.subplots()
    colours = ["#1f6feb" if name.startswith(OURS) else "#9aa0a6" for name in names]
    bars = axes.barh(names, [rates[name] for name in names], color=colours)
    axes.bar_label(bars, fmt="%.3g", padding=3)
    axes.set(title=title, xlabel="Megapixels a second")
    axes.margins(x=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
