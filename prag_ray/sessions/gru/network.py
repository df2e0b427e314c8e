"""GRU4Rec (Hidasi and Karatzoglou, 2018): one embedding for input and output, and BPR-max."""

from typing import Any

import torch
from torch import Tensor, nn

from prag_ray.sessions.config import GruConfig


class Gru4Rec(nn.Module):
    """`items` holds each item's embedding, then its bias. Training gathers the rows it needs."""

    items: Tensor

    def __init__(self, items: int, config: GruConfig) -> None:
        super().__init__()
        self._config = config
        self.cell = nn.GRUCell(config.units, config.units)
        self.register_buffer("items", torch.zeros(items, config.units + 1))
        gates = (*self.cell.weight_ih.data.chunk(3), *self.cell.weight_hh.data.chunk(3))
        for matrix in (self.items[:, :-1], *gates):
            nn.init.xavier_uniform_(matrix)
        for bias in (self.cell.bias_ih, self.cell.bias_hh):
            nn.init.zeros_(bias)

    def forward(
        self, inputs: Tensor, state: Tensor, outputs: Tensor, targets: Tensor, keep: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The summed loss of one step, and the new state.

        `inputs` `[n, d + 1]` and `outputs` `[m, d + 1]` are rows of `items`. `targets` `[n]` are
        places in `outputs`, whose other rows are the negatives. `keep` `[2, n, d]` is the dropout.
        """
        state = self.cell(inputs[:, :-1] * keep[0], state) * keep[1]
        scores = nn.functional.pad(state, (0, 1), value=1.0) @ outputs.T
        return BprMax.apply(scores, targets, self._config.elu, self._config.regularisation), state


class BprMax(torch.autograd.Function):
    """Σ_i [−log Σ_j s_j σ(r_i − r_j) + λ Σ_j s_j r_j²], with r = elu(scores) and s = softmax(r).

    j runs over the negatives. The gradient is written out, as autograd would pass over the
    scores more than twice as often.
    """

    @staticmethod
    def forward(ctx: Any, scores: Tensor, targets: Tensor, elu: float, penalty: float) -> Tensor:
        own = torch.arange(len(targets), device=scores.device), targets
        slope = scores.clamp(max=0).exp_().mul_(elu)
        r = scores.clamp(min=0).add_(slope).sub_(elu)
        if elu != 1:
            slope.masked_fill_(scores > 0, 1)
        positive = r[own]
        r[own] = -1e4  # out of the softmax
        s = r.softmax(1)
        r[own] = 0
        wins = (positive[:, None] - r).sigmoid_()
        share = s * wins
        chance = share.sum(1, keepdim=True).add_(1e-24)
        share /= chance
        sr = s * r
        size = (sr * r).sum(1, keepdim=True)
        # ∂/∂r_j = s_j (1 − λ size) − share_j wins_j + λ s_j r_j (r_j + 2)
        pushed = share.mul_(wins)
        gradient = s.mul_(1 - penalty * size).sub_(pushed).addcmul_(sr, r.add_(2), value=penalty)
        gradient[own] = pushed.sum(1) - 1
        ctx.save_for_backward(gradient.mul_(slope))
        return (penalty * size - chance.log()).sum()

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, None, None, None]:
        return ctx.saved_tensors[0] * outer, None, None, None
