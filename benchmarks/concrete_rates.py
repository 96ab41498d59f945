"""The drop rates that Concrete Dropout learns from more and more rows, as Markdown.

`make concrete` runs this.
"""

from importlib.resources import files

import numpy as np
import torch

from mcd import MCDropoutRegressor
from mcd.predictive import Array

SEEDS = 3
ROWS = (10, 30, 100, 1000)
LAYERS = {"input_dropout": "inputs", "dropout_1": "first layer", "dropout_2": "second layer"}


def line(rows: int, rng: np.random.Generator) -> tuple[Array, Array]:
    x = rng.normal(size=(rows, 1))
    return x, 2 * x[:, 0] + 8 + rng.normal(size=rows)


def concrete(rows: int, rng: np.random.Generator) -> tuple[Array, Array]:
    table = rng.permutation(np.loadtxt(str(files("mcd.data") / "concrete.txt")))[:rows]
    return table[:, :-1], table[:, -1]


def main() -> None:
    torch.set_num_threads(1)
    print("### Learnt drop rates\n")
    print("| table | training rows |", " | ".join(LAYERS.values()), "|")
    print("| --- | ---: |" + " ---: |" * len(LAYERS))
    for draw in (line, concrete):
        for rows in ROWS:
            rates = []
            for seed in range(SEEDS):
                model = MCDropoutRegressor(protocol="concrete", random_state=seed)
                model.fit(*draw(rows, np.random.default_rng(seed)))
                rates.append([model.chosen_[name] for name in LAYERS])
            cells = " | ".join(f"{rate:.2g}" for rate in np.mean(rates, axis=0))
            print(f"| {draw.__name__} | {rows:,} | {cells} |", flush=True)
    print(
        f"\nMeans over {SEEDS} seeds. line: y = 2x + 8 plus standard normal noise. "
        "concrete: random rows of that dataset."
    )


if __name__ == "__main__":
    main()
