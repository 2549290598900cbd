"""Plots error against call length. Usage: plot.py DATA_JSON OUTPUT; `accuracy targets` runs it."""

import json
import sys

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

OURS = ["#0b4f9e", "#3f8fd6", "#2a9d8f"]
PEERS = ["#c8402f", "#e08a1e", "#777777"]
MARKERS = "os^"


def main() -> None:
    data = json.loads(sys.argv[1])
    # Keeps an SVG small, and the same for the same data.
    mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "jouletrace"})
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for ours, colours in [(False, PEERS), (True, OURS)]:
        lines = [line for line in data["lines"] if line["ours"] == ours]
        for line, colour, marker in zip(lines, colours, MARKERS, strict=True):
            style = marker + ("-" if ours else "--")
            axes.loglog(data["lengths_ms"], line["errors"], style, color=colour, label=line["name"])
    axes.set_xticks(data["lengths_ms"], data["titles"])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}%"))
    axes.set_xlabel("length of a call")
    axes.set_ylabel("energy error of the worst function")
    axes.set_title("Simulated A100: three functions in random order for 10 s")
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(sys.argv[2], metadata={"Date": None})


if __name__ == "__main__":
    main()
