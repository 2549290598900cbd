"""Times the command, whose path is the argument, on two made-up reports of 100 MB."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FORMATS = [
    "chrome",
    "folded",
    "csv",
    "markdown",
    "bencher",
    "github-benchmark",
    "armnn",
]
COMMANDS = [["report"], ["report", "--flat"], ["check"]] + [
    ["export", "-f", f] for f in FORMATS
]
# Each is the nodes of a report and the logged calls of each node.
SHAPES = {"long log": (1_000, 1_160), "many nodes": (100_000, 7)}
CALLEES = 99


def node(index: int, calls: int, children: list[str]) -> str:
    """One node as JSON; text takes far less memory here than objects would."""
    time = dict.fromkeys(
        ["value", "self", "min", "median", "mean", "p99", "max"], 1.234567
    )
    energy = dict.fromkeys(["value", "self", "low", "high"], 0.7654321)
    fields = {
        "name": f"app::function_{index}",
        "file": "src/main.rs",
        "line": 7,
        "calls": calls,
        "panics": 0,
        "in_flight": 0,
        "measurements": [
            {"name": "time", "unit": "ms", **time},
            {
                "name": "energy",
                "meter": "gpu0",
                "unit": "J",
                "method": "fitted",
                **energy,
            },
        ],
    }
    log = ",".join(
        f'{{"start_ns":{(index * calls + call) * 9000},"duration_ns":8900,"thread":1,'
        f'"energy_j":{{"gpu0":0.00223456789}}}}'
        for call in range(calls)
    )
    return f'{json.dumps(fields)[:-1]},"call_log":[{log}],"children":[{",".join(children)}]}}'


def write(path: Path, nodes: int, calls: int) -> None:
    process = {"command": ["app"], "pid": 1, "host": "h", "debug_build": False}
    head = {
        "format": "jouletrace",
        "version": 1,
        "complete": True,
        "process": {
            **process,
            "started": "2026-01-31T09:00:00Z",
            "duration_ns": 10**10,
        },
        "meters": [
            {"id": "gpu0", "key": "k", "kind": "nvml", "status": "ok", "total_j": 1.0}
        ],
    }
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{json.dumps(head)[:-1]},"roots":[')
        for root in range(0, nodes, CALLEES + 1):
            callees = [node(root + 1 + i, calls, []) for i in range(CALLEES)]
            file.write(("," if root else "") + node(root, calls, callees))
        file.write("]}")


def measure(words: list[str]) -> str:
    """CPU time, which other load disturbs least, and peak memory."""
    child = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{words} failed")
    return f"{usage.ru_utime + usage.ru_stime:5.2f} s {usage.ru_maxrss * 1024 / 1e6:5.0f} MB"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.json")
        for shape, (nodes, calls) in SHAPES.items():
            write(path, nodes, calls)
            print(
                f"{shape}: {path.stat().st_size / 1e6:.0f} MB, {nodes} nodes of {calls} calls"
            )
            for command in COMMANDS:
                print(
                    f"  {' '.join(command):28}{measure([sys.argv[1], *command, str(path)])}"
                )


if __name__ == "__main__":
    main()
