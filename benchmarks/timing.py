"""Times an `mcd` command in a process of its own. It needs Linux or macOS."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_PROGRAM = "import sys; from mcd.cli.main import main; sys.exit(main())"
_PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float  # the peak of the largest process

    def __str__(self) -> str:
        return f"{self.cpu_seconds:.1f} s | {self.gigabytes:.2f} GB"


def measure_pandas(table: Path, out: Path) -> Cost:
    """Of reading a CSV file and writing it again."""
    return measure(table, out, program=_PANDAS)


def measure(
    *arguments: str | Path, environment: Mapping[str, str] | None = None, program: str = _PROGRAM
) -> Cost:
    started = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-c", program, *arguments],
        stdout=subprocess.DEVNULL,
        env={**os.environ, **(environment or {})},
    )
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"mcd {arguments[0]} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak / 1e9)


def machine() -> str:
    """Such as "2 cores of AMD EPYC (znver4)"."""
    from joblib import cpu_count
    from llvmlite.binding import get_host_cpu_name

    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    cores = f"{cpu_count()} cores" if cpu_count() > 1 else "1 core"
    return f"{cores} of {next(names, platform.machine())} ({get_host_cpu_name()})"
