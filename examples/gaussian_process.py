"""A scikit-learn model on exported splits. It uses nothing of mcd, so any language could do this.

mcd splits boston --out splits
python examples/gaussian_process.py splits predictions.csv
mcd score boston predictions.csv --name gp
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def predict_split(folder: Path) -> pd.DataFrame:
    fitting, validation, test = (
        pd.read_csv(folder / f"{part}.csv", index_col="row")
        for part in ("fitting", "validation", "test")
    )
    # The kernel is tuned by its marginal likelihood, so the validation rows can train too.
    train = pd.concat([fitting, validation])
    # WhiteKernel puts the noise into the deviation; normalize_y gives it in the target's units.
    kernel = ConstantKernel() * RBF(3.0) + WhiteKernel(0.1)
    model = make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))
    model.fit(train.drop(columns="y"), train["y"])
    mean, std = model.predict(test.drop(columns="y"), return_std=True)
    split = int(folder.name.removeprefix("split-"))
    return pd.DataFrame({"split": split, "row": test.index, "mean": mean, "std": std})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: gaussian_process.py SPLITS_FOLDER PREDICTIONS.csv")
    folders = sorted(Path(sys.argv[1]).glob("split-*"))
    pd.concat(map(predict_split, folders)).to_csv(sys.argv[2], index=False)
