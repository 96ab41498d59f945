"""Times `mcd fit` and `mcd predict` on generated tables, and reports their peak memory.

    python benchmarks/fit_scale.py > results/fit-scale.md

Run it on a quiet machine. It needs Linux or macOS, and 1 GB of temporary space.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from joblib import cpu_count

from mcd.engines import warm_up

COLUMNS = 20
PROGRAM = "import sys; from mcd.cli.main import main; sys.exit(main())"


def write_table(path, rows):
    """Friedman's first function, with noise that grows with the first input."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(",".join([*(f"x{at}" for at in range(1, COLUMNS)), "y"]) + "\n")
        for start in range(0, rows, 10_000):
            x = rng.random((min(10_000, rows - start), COLUMNS - 1))
            y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
            y += 10 * x[:, 3] + 5 * x[:, 4] + rng.normal(0, 0.5 + x[:, 0])
            np.savetxt(file, np.column_stack([x, y]), fmt="%.17g", delimiter=",")


def measure(*arguments):
    """Runs a command in a process of its own, so that the peak is the command's alone."""
    started = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-c", PROGRAM, *arguments], stdout=sys.stderr)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"mcd {arguments[0]} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return f"{wall:.0f} s | {cpu:.0f} s | {peak / 1e9:.2f} GB"


def lines_for(rows, folder):
    table, model, out = (folder / name for name in ("table.csv", "model.mcd", "out.csv"))
    write_table(table, rows)
    size = f"{rows:,} | {table.stat().st_size / 1e6:.0f} MB"
    yield f"| {size} | `mcd fit` | {measure('fit', table, '--target', 'y', '--out', model)} |"
    yield f"| | | `mcd predict` | {measure('predict', model, table, '--out', out)} |"


def processor():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", type=int, nargs="*", default=[10_000, 1_000_000])
    sizes = parser.parse_args().rows
    warm_up("fused")
    lines = [
        "# Time and memory of `mcd fit` and `mcd predict`\n",
        f"Written by `python benchmarks/fit_scale.py {' '.join(map(str, sizes))}`, "
        f"on {cpu_count()} cores ({processor()}).",
        f"Each table is a CSV file of {COLUMNS} columns of 17-digit numbers.",
        "Each command ran once, at its defaults, in a new process, with the engine compiled.\n",
        "| rows | file | command | wall time | CPU time | peak memory |",
        "| ---: | ---: | --- | ---: | ---: | ---: |",
    ]
    with tempfile.TemporaryDirectory() as folder:
        lines += [line for rows in sizes for line in lines_for(rows, Path(folder))]
    print("\n".join(lines))


if __name__ == "__main__":
    main()
