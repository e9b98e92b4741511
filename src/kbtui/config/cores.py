"""How many cores this process can keep busy."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def usable_cores(system: Path = Path("/")) -> int:
    """A container sees all of its host's cores, but is throttled to its quota."""
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([seen or 1, *map(math.ceil, _quotas(system))])


def _quotas(system: Path) -> Iterator[float]:
    """Of this process's control group and those above it, in either version of the interface."""
    top, groups = system / "sys/fs/cgroup", {""}
    with suppress(OSError):
        for line in (system / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                groups.update(str(each).lstrip("/") for each in (group, *Path(group).parents))
    for group in groups:
        for files in (
            [top / group / "cpu.max"],
            [top / "cpu" / group / f"cpu.cfs_{name}_us" for name in ("quota", "period")],
        ):
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                if quota > 0:
                    yield quota / period
