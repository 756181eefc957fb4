"""What the benchmarks share."""

import os
import platform
import signal
import subprocess
import sys
import time

import myocast_kernels

MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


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
    # Through a small process, since a child's peak counts the memory of the one that started it.
    launcher = [sys.executable, "-S", "-c", MEASURE, sys.executable, "-m", "myocast", *map(str, arguments)]
    elapsed, peak = map(float, subprocess.run(launcher, stdout=subprocess.PIPE, check=True).stdout.split())
    return elapsed, peak / (1e9 if sys.platform == "darwin" else 1e6)


def heed_ctrl_c():
    """A shell's background job ignores it, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def print_machine():
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, the {myocast_kernels.INSTRUCTION_SET} kernel;"
        f" the reference loop takes {seconds(reference_loop):.3f} s."
    )
