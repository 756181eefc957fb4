"""What the benchmarks share."""

import os
import platform
import subprocess
import sys
import time

import myocast_kernels


def seconds(function, repeats=3):
    """The best of several calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def reference_loop():
    x = 0.0
    for i in range(2_000_000):
        x = x * 0.5 + i


def command(*arguments):
    """The seconds and the peak gigabytes of one myocast command."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "myocast", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"myocast {arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def print_machine():
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, the {myocast_kernels.INSTRUCTION_SET} kernel;"
        f" the reference loop takes {seconds(reference_loop):.3f} s."
    )
