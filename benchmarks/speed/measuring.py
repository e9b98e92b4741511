"""Timing whole processes, and printing a figure beside its target."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_megabytes: float
    output: str


def python(*arguments) -> Run:
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    output = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
    # kbtui exits with 1 where it skipped a file.
    if process.returncode not in ((0, 1) if "kbtui" in arguments and output else (0,)):
        raise SystemExit(f"exit status {process.returncode} from {' '.join(command)}")
    return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output)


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
