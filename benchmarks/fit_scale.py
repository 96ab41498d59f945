"""Times `mcd fit` and `mcd predict` on a generated table, and reports their peak memory.

python benchmarks/fit_scale.py 10000
python benchmarks/fit_scale.py 1000000 [--columns 20] [--quick]
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def write_table(path, rows, columns):
    """Friedman's first function, with noise that grows with the first input."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(",".join([*(f"x{at}" for at in range(1, columns)), "y"]) + "\n")
        for start in range(0, rows, 10_000):
            x = rng.random((min(10_000, rows - start), columns - 1))
            y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
            y += 10 * x[:, 3] + 5 * x[:, 4] + rng.normal(0, 0.5 + x[:, 0])
            np.savetxt(file, np.column_stack([x, y]), fmt="%.17g", delimiter=",")


def measure(*arguments):
    """Runs a command in a process of its own, so that the peak is the command's alone."""
    program = "import sys; from mcd.cli.main import main; sys.exit(main())"
    started = time.perf_counter()
    child = os.posix_spawn(
        sys.executable, [sys.executable, "-c", program, *map(str, arguments)], os.environ
    )
    _, status, usage = os.wait4(child, 0)
    if status:
        sys.exit(f"mcd {arguments[0]} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    seconds = time.perf_counter() - started
    print(f"==> mcd {arguments[0]}: {seconds:.1f} s, peak memory {peak / 1e9:.2f} GB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", type=int)
    parser.add_argument("--columns", type=int, default=20, help="with the target; at least 6")
    parser.add_argument("--quick", action="store_true", help="a tiny training budget")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table, model, out = (Path(folder, name) for name in ("table.csv", "model.mcd", "out.csv"))
        write_table(table, options.rows, options.columns)
        print(f"{options.rows:,} rows, {table.stat().st_size / 1e6:.0f} MB", flush=True)
        measure("fit", table, "--target", "y", "--out", model, *["--quick"] * options.quick)
        measure("predict", model, table, "--out", out)


if __name__ == "__main__":
    main()
