"""Plots the drawn cells of each call against their best peers: plot.py OUT.svg CELLS.json, from cpu_draws' --json."""

import json
import statistics
import sys
from pathlib import Path

from matplotlib import pyplot

CALLS = {
    "whole": "a total",
    "axes": "along axes",
    "segments": "segments",
    "groups": "groups by id",
    "scan": "running values",
    "rolling": "rolling values",
    "map": "rescaled rows",
}
# Below this time, most of a call goes on checking shapes and allocating the result.
TINY_SECONDS = 1e-6

out, run = sys.argv[1:]
cells = json.loads(Path(run).read_text())["cells"]
pyplot.rcParams["svg.fonttype"] = "none"
figure, axes = pyplot.subplots(figsize=(6.5, 3), layout="constrained")
for row, call in enumerate(CALLS):
    own = [cell for cell in cells if call in cell["name"].split()]
    pairs = [(min(peer["seconds"] for peer in cell["peers"]), cell["ours"]["seconds"]) for cell in own]
    for is_tiny, colour, label in [(False, "C0", "a cell"), (True, "silver", "a cell whose peer takes under 1 µs")]:
        ratios = [best / ours for best, ours in pairs if (best < TINY_SECONDS) == is_tiny]
        place = [row + (0.17 if is_tiny else -0.1)] * len(ratios)
        axes.plot(ratios, place, "o", color=colour, markersize=4, alpha=0.7, label=None if row else label)
    median = statistics.median(best / ours for best, ours in pairs)
    axes.plot(median, row, "|", color="black", markersize=16, markeredgewidth=2, label=None if row else "median")
axes.axvline(1, color="grey", linewidth=0.8)
axes.set_xscale("log", base=2)
axes.xaxis.set_major_formatter("{x:g}×")
axes.set_yticks(range(len(CALLS)), CALLS.values())
axes.invert_yaxis()
axes.set_xlabel("our speed over the best peer's, on one CPU thread")
figure.legend(loc="outside upper center", ncols=3, frameon=False)
figure.savefig(out, metadata={"Date": None, "Creator": None})
