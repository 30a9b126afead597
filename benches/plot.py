"""Plots each cell's speed against its best peer: plot.py OUT.svg CELLS.json..., from the benchmarks' --json."""

import json
import sys
from pathlib import Path

from matplotlib import pyplot

out, *runs = sys.argv[1:]
pyplot.rcParams["svg.fonttype"] = "none"
figure, axes = pyplot.subplots(figsize=(7, 3.5), layout="constrained")
for run in runs:
    cells = [cell for cell in json.loads(Path(run).read_text())["cells"] if cell["peers"]]
    ratios = sorted(min(peer["seconds"] for peer in cell["peers"]) / cell["ours"]["seconds"] for cell in cells)
    shares = [100 * (rank + 0.5) / len(ratios) for rank in range(len(ratios))]
    axes.plot(shares, ratios, label=f"{Path(run).stem}, {len(ratios)} cells")
axes.axhline(1, color="grey", linewidth=0.8)
axes.set_yscale("log", base=2)
axes.yaxis.set_major_formatter("{x:g}×")
axes.set(xlabel="share of cells, worst first (%)", ylabel="our speed over the best peer's")
axes.legend()
figure.savefig(out, metadata={"Date": None, "Creator": None})
