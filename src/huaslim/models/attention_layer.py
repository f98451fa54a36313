"""A head that pools every token by learned attention."""

import torch
from torch import Tensor, nn

from huaslim.models.compute import in_float32

# One hidden unit is near 1 at the first token and near -1 elsewhere. The scores then differ by
# 7, which leaves the first of 128 tokens nine tenths of the weight.
_STEEPNESS, _LEAD = 8.0, 3.5


class AttentionLayer(nn.Module):
    """HuaSLIM Eq. 4 to 6. With `sigmoid`, the extra layer of Stacey et al."""

    def __init__(self, hidden_size: int, classes: int, *, sigmoid: bool) -> None:
        super().__init__()
        self.sigmoid = sigmoid
        self.project = nn.Linear(hidden_size, hidden_size)
        self.score = nn.Linear(hidden_size, 1, bias=sigmoid)
        self.classify = nn.Linear(hidden_size, classes)

    def scores(self, hidden: Tensor) -> Tensor:
        return self.score(self.project(hidden).tanh()).squeeze(-1).float()

    def forward(
        self, hidden: Tensor, mask: Tensor, pooler: nn.Module | None = None
    ) -> tuple[Tensor, Tensor]:
        """[batch, length, hidden] to logits [batch, classes] and weights [batch, length]."""
        scores = self.scores(hidden)
        if self.sigmoid:
            scores = nn.functional.logsigmoid(scores)  # its softmax is sigmoid / sum of sigmoids
        weights = scores.masked_fill(~mask, -torch.inf).softmax(-1)
        with in_float32(hidden):
            pooled = weights.unsqueeze(1) @ hidden.float()
            return self.classify(pooler(pooled) if pooler else pooled.squeeze(1)), weights

    @torch.no_grad()
    def start_at_first_token(self, hidden: Tensor, mask: Tensor) -> None:
        """Starting weights under which the layer reads what the encoder's own head reads.

        The unit is Fisher's discriminant between these rows' first tokens and their others.
        """
        first, others = hidden[:, 0].double(), hidden[:, 1:][mask[:, 1:]].double()
        spread = first.T.cov(correction=0) + others.T.cov(correction=0)
        spread += spread.diag().mean() * torch.eye(len(spread))  # shrunk, as the rows are few
        gap, middle = first.mean(0) - others.mean(0), (first.mean(0) + others.mean(0)) / 2
        direction = torch.linalg.solve(spread, gap)
        direction *= _STEEPNESS / (direction @ gap)
        self.project.weight[0], self.project.bias[0] = direction, -direction @ middle
        self.score.weight[0, 0] = _LEAD
