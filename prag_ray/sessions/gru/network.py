"""GRU4Rec (Hidasi and Karatzoglou, 2018): one embedding for input and output, and BPR-max."""

import torch
from torch import Tensor, nn

from prag_ray.sessions.config import GruConfig


class Gru4Rec(nn.Module):
    """`items` holds each item's embedding, then its bias. Training gathers the rows it needs."""

    items: Tensor

    def __init__(self, items: int, config: GruConfig) -> None:
        super().__init__()
        self.cell = nn.GRUCell(config.units, config.units)
        self.register_buffer("items", torch.zeros(items, config.units + 1))
        gates = (*self.cell.weight_ih.data.chunk(3), *self.cell.weight_hh.data.chunk(3))
        for matrix in (self.items[:, :-1], *gates):
            nn.init.xavier_uniform_(matrix)
        for bias in (self.cell.bias_ih, self.cell.bias_hh):
            nn.init.zeros_(bias)

    def forward(self, inputs: Tensor, state: Tensor, keep: Tensor) -> Tensor:
        """The new state, and a 1. Its product with a row of `items` is that item's score.

        `inputs` `[n, d + 1]` are rows of `items`, and `keep` `[2, n, d]` is the dropout.
        """
        state = self.cell(inputs[:, :-1] * keep[0], state) * keep[1]
        return nn.functional.pad(state, (0, 1), value=1.0)


def bpr_max(scores: Tensor, targets: Tensor, elu: float, penalty: float) -> Tensor:
    """Σ_i [−log Σ_j s_j σ(r_i − r_j) + λ Σ_j s_j r_j²], with r = elu(scores) and s = softmax(r).

    `targets` are a column for each row, and j runs over the other columns.
    """
    r = nn.functional.elu(scores, elu)
    s = r.scatter(1, targets[:, None], -1e4).softmax(1)
    chance = (s * (r.gather(1, targets[:, None]) - r).sigmoid()).sum(1) + 1e-24
    return (penalty * (s * r * r).sum(1) - chance.log()).sum()
