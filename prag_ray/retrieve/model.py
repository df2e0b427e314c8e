"""The personalised retriever's network (PRAG §4.2 to §4.5)."""

import torch
from torch import Tensor, nn

from prag_ray.retrieve.config import RetrieverConfig


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class RetrieverModel(nn.Module):
    """From a pair's histories to the query Q and the rating's terms.

        token = review + role + v_u + v_i                         §4.2
        a     = ReLU(linear([transformer(token), v_u, v_i]))      §4.3
        Q     = MLP(Σ a · transformer(token) / Σ a)               §4.4
        r     = MLP(Q) · γ + wide(Q) + β_u + β_i + μ              §4.5

    γ is the item's factor when Q is tied to the user, and the user's when tied to the item.
    `trust` scales the first two terms of r, and is 1 until training ends.
    Vectors are centred, so the untrained network predicts the mean review.

    With `skip`, Q also gets three terms that a narrow network cannot carry: the item's shrunken
    mean, the user's shrunken mean departure from the items' means, and Σ a · review / Σ a.
    """

    centre: Tensor
    trust: Tensor

    def __init__(self, config: RetrieverConfig, dimensions: int, users: int, items: int) -> None:
        super().__init__()
        width, self._tie, self._skip = config.width, config.tie, config.skip
        self.register_buffer("centre", torch.zeros(dimensions))
        self.register_buffer("trust", torch.ones(()))
        self.project = nn.Identity() if width == dimensions else nn.Linear(dimensions, width)
        self.roles = nn.Embedding(2, width)
        self.users, self.items = nn.Embedding(users, width), nn.Embedding(items, width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, config.heads, 2 * width, config.dropout, batch_first=True
            )
            for _ in range(config.layers)
        )
        self.attention = nn.Linear(3 * width, 1)
        self.query = _mlp(width, 2 * width, dimensions)
        self.topics = _mlp(dimensions, width, config.factors)
        self.factors = nn.Embedding(items if config.tie == "user" else users, config.factors)
        self.wide = nn.Linear(dimensions, 1)
        if config.skip:
            self.log_damping = nn.Parameter(torch.zeros(2))
            self.gates = nn.Parameter(torch.tensor([[1.0], [1.0], [0.0]]).repeat(1, dimensions))

        for embedding in (self.roles, self.users, self.items, self.factors):
            nn.init.normal_(embedding.weight, std=0.02)
        for weight in (*self.query[-1].parameters(), *self.wide.parameters()):
            nn.init.zeros_(weight)
        nn.init.normal_(self.attention.weight, std=0.02)
        nn.init.ones_(self.attention.bias)  # every review starts on the live side of the ReLU

    def forward(
        self,
        reviews: Tensor,
        present: Tensor,
        roles: Tensor,
        user: Tensor,
        item: Tensor,
        **sums: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Q `[pairs, d]`, MLP(Q) · γ and r less its biases, from `reviews` `[pairs, n, d]`."""
        reviews = (reviews - self.centre) * present[..., None]
        v_u, v_i = self.users(user)[:, None], self.items(item)[:, None]
        states = self.project(reviews * reviews.shape[-1] ** 0.5) + self.roles(roles) + v_u + v_i
        padding = ~present & present.any(1, keepdim=True)  # attention needs at least one key
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=padding)

        joined = torch.cat([states, v_u.expand_as(states), v_i.expand_as(states)], -1)
        scores = self.attention(joined).relu().squeeze(-1) * present
        weights = (scores / (scores.sum(1, keepdim=True) + 1e-6))[:, None]
        query = self.query((weights @ states)[:, 0]) * reviews.shape[-1] ** -0.5

        if self._skip:
            means = self._shrunken(sums, self.log_damping.exp())
            terms = torch.stack([*means, (weights @ reviews)[:, 0]], 1)
            query = query + (self.gates * terms).sum(1)

        factor = self.factors(item if self._tie == "user" else user)
        adjustment, wide = (self.topics(query) * factor).sum(1), self.wide(query)[:, 0]
        return self.centre + query, adjustment, self.trust * (adjustment + wide)

    @torch.no_grad()
    def start_from(self, batch: dict[str, Tensor]) -> None:
        """Starts the skip's two dampings at the powers of √2 that fit a training batch best."""
        grid, truth = 2 ** (torch.arange(20) / 2), batch["truth"] - self.centre
        for term in range(2):
            misses = [truth - self._shrunken(batch, k.expand(2))[term] for k in grid]
            best = int(torch.stack([miss.square().sum() for miss in misses]).argmin())
            self.log_damping[term], truth = grid[best].log(), misses[best]

    def _shrunken(self, sums: dict[str, Tensor], damping: Tensor) -> tuple[Tensor, Tensor]:
        count = sums["item_count"]
        item_mean = (sums["item_sum"] - count * self.centre) / (count + damping[0])
        return item_mean, sums["taste_sum"] / (sums["taste_count"] + damping[1])
