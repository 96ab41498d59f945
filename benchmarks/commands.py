"""The time of whole commands, imports included, as Markdown. `make bench` runs this.

Any arguments pick the commands whose names contain them.
"""

import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from fit_scale import write_table
from timing import Cost, machine, measure, measure_pandas

WIDE_SHAPE = 200, 2000


def quick(folder: Path, **environment: str) -> Cost:
    return measure(
        "run", "protocol=quick", f"out={tempfile.mkdtemp(dir=folder)}", environment=environment
    )


def boston(folder: Path) -> Cost:
    return measure("run", "dataset=boston", f"out={tempfile.mkdtemp(dir=folder)}")


def predict_one(folder: Path) -> Cost:
    if not (model := folder / "pool.mcd").exists():
        write_table(folder / "table.csv", 1000)
        measure("fit", folder / "table.csv", "--target", "y", "--out", model)
    return measure("predict", model, one_row(folder))


def one_row(folder: Path) -> Path:
    write_table(folder / "row.csv", 1)
    return folder / "row.csv"


def fit_wide(folder: Path) -> Cost:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=WIDE_SHAPE)).add_prefix("x")
    frame["x0"] = frame["x0"] / 3 + frame["x1"] + np.sin(frame["x2"])
    frame.round(5).to_csv(table := folder / "wide.csv", index=False)
    return measure("fit", table, "--target", "x0", "--quick", "--out", folder / "wide.mcd")


COMMANDS: dict[str, tuple[int, Callable[[Path], Cost]]] = {
    "`mcd --help`": (5, lambda _: measure("--help")),
    "`mcd run protocol=quick`": (3, quick),
    "the same, when it must first compile": (1, lambda to: quick(to, NUMBA_CACHE_DIR=str(to))),
    "`mcd run dataset=boston`": (5, boston),
    "`mcd predict` of one row, with the pool": (5, predict_one),
    "pandas reading and writing one row": (5, lambda to: measure_pandas(one_row(to), to / "o.csv")),
    "`mcd fit --quick` on {:,} rows of {:,} columns".format(*WIDE_SHAPE): (3, fit_wide),
}


def main() -> None:
    print(f"\n## Whole commands, on all cores\n\nOn {machine()}.\n")
    print("| command | runs | median seconds | median CPU seconds |\n| --- |" + " ---: |" * 3)
    for name, (runs, command) in COMMANDS.items():
        if any(word in name for word in sys.argv[1:] or [""]):
            with tempfile.TemporaryDirectory() as folder:
                costs = [command(Path(folder)) for _ in range(runs)]
            seconds, cpu_seconds, _ = map(statistics.median, zip(*costs, strict=True))
            print(f"| {name} | {runs} | {seconds:.2f} | {cpu_seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
