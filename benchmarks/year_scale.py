"""Time and memory of `protocol=paper` on a generated table of Year's size, as Markdown.

The table is not Year, so no score is shown. It takes 400 MB of temporary space.
"""

import tempfile
from pathlib import Path

import numpy as np
from timing import machine, measure

ROWS, INPUTS = 515_345, 90
CASES = [(ROWS // 10, 100), (ROWS // 10, 10_000), (ROWS // 3, 10_000), (ROWS, 10_000)]


def write_table(path: Path, rows: int) -> None:
    """In the form of UCI's file: commas, and the target first."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        for start in range(0, rows, 10_000):
            x = rng.normal(size=(min(10_000, rows - start), INPUTS))
            y = 1998 + 4 * np.sin(x[:, 0]) + 3 * x[:, 1] * x[:, 2] + rng.normal(0, 9, len(x))
            np.savetxt(file, np.column_stack([y.round(), x]), fmt="%.5f", delimiter=",")


def main() -> None:
    print("# Time and memory at Year's size\n")
    print(f"From `make scale`, on {machine()}. Each line is one whole command,")
    print("`mcd run dataset=year protocol=paper`, reading included, on a generated table of")
    print(f"{INPUTS} inputs. Its one split runs on one core. T is the number of passes.\n")
    print("| rows | T | CPU time | peak memory |\n| ---: | ---: | ---: | ---: |")
    for rows, passes in CASES:
        with tempfile.TemporaryDirectory() as folder:
            write_table(Path(folder, "year.txt"), rows)
            keys = [f"dataset.rows={rows}", f"samples={passes}", f"out={folder}"]
            keys += ["dataset.text_sha256=null"]
            command = ["run", "dataset=year", "protocol=paper", *keys]
            cost = measure(*command, environment={"MCD_DATA_DIR": folder})
        print(f"| {rows:,} | {passes:,} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
