"""A network of your own, which `mcd run` tunes, samples and scores as it does the paper's.

mcd run dataset=boston name=residual model.module._target_=examples.residual.ResidualNetwork
"""

from torch import Tensor, nn


class ResidualNetwork(nn.Module):
    """Residual blocks with batch normalisation and dropout.

    mcd gives `inputs`, `outputs` and `dropout`. Set the rest as in `model.module.blocks=3`.
    """

    def __init__(
        self, inputs: int, outputs: int, dropout: float, width: int = 32, blocks: int = 2
    ) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm1d(width),
                nn.Linear(width, width),
                nn.ReLU(),
                nn.Dropout(dropout),
                nn.Linear(width, width),
            )
            for _ in range(blocks)
        )
        self.last = nn.Linear(width, outputs)

    def forward(self, x: Tensor) -> Tensor:
        """[rows, inputs] -> [rows, outputs], both standardised."""
        x = self.first(x)
        for block in self.blocks:
            x = x + block(x)
        return self.last(x)
