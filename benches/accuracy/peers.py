"""Runs a schedule of calls on the simulated board under one of jouletrace's peers.

Usage: peers.py zeus|meterpu|ktt SCHEDULE_JSON. Prints each function's figure beside the truth.
Zeus is the real package. The other two are their authors' methods, written anew.
"""

import ctypes
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pynvml
from zeus.monitor import ZeusMonitor

# MeterPU corrects every board's polled power with the K20's time constant.
METERPU_LAG_S = 0.84
METERPU_POLL_S = 0.001

KTT_MIN_S, KTT_MAX_S = 2.0, 20.0
KTT_MAX_DIFFERENCE = 0.005
KTT_RECENT_READINGS = 10

simulator = ctypes.CDLL("libnvidia-ml.so.1")
simulator.simNow.restype = ctypes.c_double
simulator.simSetPower.restype = ctypes.c_double
simulator.simSetPower.argtypes = [ctypes.c_uint32, ctypes.c_double]
simulator.simTrueEnergy.restype = ctypes.c_double
simulator.simTrueEnergy.argtypes = [ctypes.c_uint32, ctypes.c_double, ctypes.c_double]


@dataclass(frozen=True)
class Call:
    function: int
    watts: float
    seconds: float


@dataclass(frozen=True)
class Measured:
    function: int
    joules: float
    start: float
    end: float


def power_reader() -> Callable[[], float]:
    pynvml.nvmlInit()
    board = pynvml.nvmlDeviceGetHandleByIndex(0)
    return lambda: float(pynvml.nvmlDeviceGetPowerUsage(board)) / 1e3


def zeus(calls: list[Call]) -> Iterator[Measured]:
    """A window per call. The truth runs from the middle of one counter read to the next's."""
    monitor = ZeusMonitor(gpu_indices=[0], cpu_indices=[])
    for call in calls:
        before = simulator.simSetPower(0, call.watts)
        monitor.begin_window("call", sync_execution=False)
        start = (before + simulator.simNow()) / 2
        time.sleep(call.seconds)
        before = simulator.simNow()
        window = monitor.end_window("call", sync_execution=False)
        end = (before + simulator.simNow()) / 2
        yield Measured(call.function, window.total_energy, start, end)


def meterpu(calls: list[Call]) -> Iterator[Measured]:
    """Trapezoids of P + lag * dP/dt, polled during each call."""
    read = power_reader()
    for call in calls:
        start = then = simulator.simSetPower(0, call.watts)
        joules, last = 0.0, read()
        while then < start + call.seconds:
            time.sleep(min(METERPU_POLL_S, start + call.seconds - then))
            now, watts = simulator.simNow(), read()
            joules += (last + watts) / 2 * (now - then) + METERPU_LAG_S * (watts - last)
            then, last = now, watts
        yield Measured(call.function, joules, start, then)


def ktt(calls: list[Call]) -> Iterator[Measured]:
    """Repeats each function alone, at its mean length: mean polled power * duration."""
    read = power_reader()
    for function, watts in sorted({(call.function, call.watts) for call in calls}):
        seconds = statistics.mean(call.seconds for call in calls if call.function == function)
        start = end = simulator.simSetPower(0, watts)
        readings: list[float] = []
        durations: list[float] = []
        while end - start < KTT_MAX_S and not (end - start >= KTT_MIN_S and is_stable(readings)):
            time.sleep(seconds)
            readings.append(read())
            durations.append(simulator.simNow() - end)
            end += durations[-1]
        # KTT offers the minimum, median or mean. A sleep's overshoot should not count against it.
        joules = statistics.mean(readings) * statistics.mean(durations)
        yield Measured(function, joules * len(durations), start, end)


def is_stable(readings: list[float]) -> bool:
    recent = readings[-KTT_RECENT_READINGS:]
    mean = statistics.mean(recent)
    return all(abs(watts - mean) <= KTT_MAX_DIFFERENCE * mean for watts in recent)


def main() -> None:
    peer = {"zeus": zeus, "meterpu": meterpu, "ktt": ktt}[sys.argv[1]]
    schedule = json.loads(sys.argv[2])
    calls = [Call(index, schedule["watts"][index], us / 1e6) for index, us in schedule["calls"]]
    figures = [{"joules": 0.0, "true_j": 0.0} for _ in schedule["watts"]]
    for measured in list(peer(calls)):
        figure = figures[measured.function]
        figure["joules"] += measured.joules
        figure["true_j"] += simulator.simTrueEnergy(0, measured.start, measured.end)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
