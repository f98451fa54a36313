"""A head that pools every token by learned attention."""

import torch
from torch import Tensor, nn

from huaslim.models.compute import in_float32


class AttentionLayer(nn.Module):
    """HuaSLIM Eq. 4 to 6. With `sigmoid`, the extra layer of Stacey et al."""

    def __init__(self, hidden_size: int, classes: int, *, sigmoid: bool) -> None:
        super().__init__()
        self.sigmoid = sigmoid
        self.project = nn.Linear(hidden_size, hidden_size)
        self.score = nn.Linear(hidden_size, 1, bias=sigmoid)
        self.classify = nn.Linear(hidden_size, classes)

    def forward(self, hidden: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, length, hidden] to logits [batch, classes] and weights [batch, length]."""
        scores = self.score(self.project(hidden).tanh()).squeeze(-1).float()
        if self.sigmoid:
            scores = nn.functional.logsigmoid(scores)  # its softmax is sigmoid / sum of sigmoids
        weights = scores.masked_fill(~mask, -torch.inf).softmax(-1)
        with in_float32(hidden):
            pooled = (weights.unsqueeze(1) @ hidden.float()).squeeze(1)
            return self.classify(pooled), weights
