"""Timing whole processes, and printing a figure beside its target."""

import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

_PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    output: str


def python(*arguments) -> Run:
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    # kbtui exits with 1 where it skipped a file.
    if done.returncode not in ((0, 1) if "kbtui" in arguments and done.stdout else (0,)):
        raise SystemExit(f"{done.stderr}exit status {done.returncode} from {' '.join(command)}")
    return Run(seconds, done.stdout)


def peak_megabytes(*arguments) -> float:
    """A child's peak starts at its parent's size, so a small process stands between."""
    peak = int(python("-c", _PRINT_PEAK, sys.executable, *arguments).output)
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def kbtui(root: Path, *arguments) -> Run:
    return python("-m", "kbtui", "--root", root, *arguments)


def medians(rounds: int, *calls) -> list[float]:
    """The calls take turns, so that a slow spell of the machine falls on all of them."""
    times = [[call().seconds for call in calls] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


def report(work: str, measured: str, figure: float, least=None, most=None, unit="×") -> None:
    target = ""
    if least is not None or most is not None:
        is_met = figure >= least if most is None else figure <= most
        target = f"≥ {least}" if most is None else f"≤ {most}"
        target += unit + ("" if is_met else ", missed")
    print(f"| {work} | {measured} | {figure:.3g}{unit} | {target} |", flush=True)
