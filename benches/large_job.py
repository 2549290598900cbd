"""Times `merge` of the command, whose path is the argument, on made-up jobs of 1,000 ranks."""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

from large_report import measure

RANKS, RANKS_PER_HOST = 1_000, 4
ROOTS, CALLEES = 10, 19
SECONDS = 60
TELEMETRY = ["temperature", "sm_clock", "memory_clock", "utilization", "memory_used"]
# The boards that a rank sees, the calls of each node, and the samples of power a second.
SHAPES = {
    "trees only": (1, 0, 0),
    "a board each": (1, 20, 50),
    "four boards shared": (4, 20, 50),
}


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def node(
    name: str, spans: list[tuple[int, int]], own: float, meters: list[str], logs: bool
) -> dict[str, object]:
    """`own` is the part of its time and energy that went to no callee."""
    ms = sum(duration for _, duration in spans) / 1e6
    each = dict.fromkeys(["min", "median", "mean", "p99", "max"], ms / len(spans))
    joules = ms * random.uniform(0.2, 0.201)
    energy = {
        "value": joules,
        "unit": "J",
        "self": joules * own,
        "low": joules * 0.97,
        "high": joules * 1.03,
        "above_idle": joules * 0.7,
        "method": "fitted",
        "shared": 0.0,
        "metered_s": ms / 1e3,
    }
    log = [
        {
            "start_ns": start,
            "duration_ns": duration,
            "thread": 1,
            "energy_j": dict.fromkeys(meters, joules / len(spans)),
        }
        for start, duration in (spans if logs else [])
    ]
    return {
        "name": name,
        "label": None,
        "file": "src/main.rs",
        "line": 7,
        "calls": len(spans),
        "panics": 0,
        "in_flight": 0,
        "measurements": [
            {"name": "time", "value": ms, "unit": "ms", "self": ms * own, **each},
            *({"name": "energy", "meter": meter, **energy} for meter in meters),
        ],
        "call_log": log,
        "call_log_omitted": len(spans) - len(log),
        "children": [],
    }


def body(meters: list[str], calls: int, rate: int) -> str:
    """The tree and the samples: the roots run in turn, and each calls its callees in turn."""
    steps = max(calls, 1)
    slot = SECONDS * 10**9 // (steps * ROOTS * (CALLEES + 2))

    def spans(root: int, first: int, slots: int) -> list[tuple[int, int]]:
        starts = (
            (step * ROOTS + root) * (CALLEES + 2) + first for step in range(steps)
        )
        return [(start * slot, slots * slot) for start in starts]

    roots = []
    for root in range(ROOTS):
        whole = spans(root, 0, CALLEES + 1)
        roots.append(
            node(f"app::phase_{root}", whole, 1 / (CALLEES + 1), meters, calls > 0)
        )
        roots[-1]["children"] = [
            node(f"app::kernel_{callee}", spans(root, callee, 1), 1, meters, calls > 0)
            for callee in range(CALLEES)
        ]
    samples = [
        {
            "meter": meter,
            "name": name,
            "t_ns": tick * 10**9 // rate,
            "value": round(random.uniform(190, 210), 3),
            "unit": "W",
        }
        for tick in range(SECONDS * rate)
        for meter in meters
        for name in ["power", *(TELEMETRY if tick % 25 == 0 and meter != "cpu" else [])]
    ]
    return compact({"roots": roots, "samples": samples})[1:]


def head(rank: int, meters: list[str]) -> str:
    host = f"node{rank // RANKS_PER_HOST}"
    board = host if len(meters) > 2 else rank
    process = {
        "command": ["app"],
        "pid": rank,
        "host": host,
        "rank": rank,
        "world_size": RANKS,
        "debug_build": False,
        "started": f"2026-01-31T09:00:00.{random.randrange(5_000):06}Z",
        "duration_ns": SECONDS * 10**9,
    }
    described = [
        {
            "id": meter,
            "key": f"{host}/cpu" if meter == "cpu" else f"GPU-{board}-{meter}",
            "kind": "rapl" if meter == "cpu" else "nvml",
            "status": "ok",
            "total_j": 200.0 * SECONDS,
            "outside_j": 200.0 * SECONDS / (CALLEES + 2),
            "repeats_j": 0.0,
        }
        for meter in meters
    ]
    system = {"total_j": 200.0 * SECONDS * len(meters), "parts": meters}
    keys = {"format": "jouletrace", "version": 1, "complete": True, "process": process}
    return compact({**keys, "meters": described, "system": system})[:-1] + ","


def main() -> None:
    random.seed(1)
    for shape, (boards, calls, rate) in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            meters = [f"gpu{board}" for board in range(boards)] + ["cpu"]
            rest = body(meters, calls, rate)
            ranks, job = Path(folder, "ranks"), Path(folder, "job.json")
            ranks.mkdir()
            for rank in range(RANKS):
                (ranks / f"{rank}.json").write_text(head(rank, meters) + rest)
            print(f"{shape}: {len(rest) * RANKS / 1e6:.0f} MB of reports")
            for words in ["merge", ranks, "-o", job], ["report", job]:
                start = time.monotonic()
                usage = measure([sys.argv[1], *map(str, words)])
                wall = time.monotonic() - start
                print(f"  {words[0]:8}{wall:5.2f} s by the clock; CPU {usage}")
            print(f"  the job's report: {job.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
