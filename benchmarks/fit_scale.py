"""Times `mcd fit` and `mcd predict` on generated tables, and reports their peak memory.

    python benchmarks/fit_scale.py > results/fit-scale.md

It needs Linux or macOS, and 1 GB of temporary space.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import machine, measure

from mcd.engines import warm_up

COLUMNS = 20
BRIEF = "# @package _global_\ndefaults: [errorbars-pool]\ntrain: {base_steps: 1}\n"


def write_table(path: Path, rows: int) -> None:
    """Friedman's first function, with noise that grows with the first input."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(",".join([*(f"x{at}" for at in range(1, COLUMNS)), "y"]) + "\n")
        for start in range(0, rows, 10_000):
            x = rng.random((min(10_000, rows - start), COLUMNS - 1))
            y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
            y += 10 * x[:, 3] + 5 * x[:, 4] + rng.normal(0, 0.5 + x[:, 0])
            np.savetxt(file, np.column_stack([x, y]), fmt="%.17g", delimiter=",")


def lines_for(rows: int, folder: Path, is_brief: bool) -> Iterator[str]:
    table, model, out = (folder / name for name in ("table.csv", "model.mcd", "out.csv"))
    write_table(table, rows)
    size = f"{rows:,} | {table.stat().st_size / 1e6:.0f} MB"
    fit = ("fit", table, "--target", "y", "--out", model)
    if is_brief:
        (folder / "protocol").mkdir(exist_ok=True)
        (folder / "protocol" / "brief.yaml").write_text(BRIEF)
        cost = measure(*fit, "--protocol", "brief", "--config-dir", folder)
        yield f"| {size} | `mcd fit`, cut to one epoch | {cost} |"
        return
    yield f"| {size} | `mcd fit` | {measure(*fit)} |"
    yield f"| | | `mcd predict` | {measure('predict', model, table, '--out', out)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", type=int, nargs="*", default=[1000, 10_000, 1_000_000])
    parser.add_argument(
        "--brief-from",
        type=int,
        default=sys.maxsize,
        metavar="ROWS",
        help="train tables this large for one epoch only, which still shows their peak memory",
    )
    options = parser.parse_args()
    warm_up()
    lines = [
        "# Time and memory of `mcd fit` and `mcd predict`\n",
        f"Written by `python benchmarks/fit_scale.py {' '.join(sys.argv[1:])}`, on {machine()}.",
        f"Each table is a CSV file of {COLUMNS} columns of 17-digit numbers.",
        "Each command ran once, at its defaults, in a new process, with the engine compiled.",
        "CPU time is summed over the cores, so on an idle machine the wait is shorter.\n",
        "| rows | file | command | CPU time | peak memory |",
        "| ---: | ---: | --- | ---: | ---: |",
    ]
    with tempfile.TemporaryDirectory() as folder:
        for rows in options.rows:
            lines += lines_for(rows, Path(folder), rows >= options.brief_from)
    print("\n".join(lines))


if __name__ == "__main__":
    main()
