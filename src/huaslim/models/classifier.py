"""Any supported encoder under its own head or an attention layer, behind one forward pass."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError, listed
from huaslim.core.settings import Head
from huaslim.models import forward_pass
from huaslim.models.batch import Batch
from huaslim.models.compute import Compute, in_float32
from huaslim.models.pretrained import check_weights, from_pretrained, is_supported, load_config

# One hidden unit is near 1 at the first token and near -1 elsewhere. The scores then differ by
# 7, which leaves the first of 128 tokens nine tenths of the weight.
_STEEPNESS, _LEAD = 8.0, 3.5


class AttentionLayer(nn.Module):
    """HuaSLIM Eq. 4 to 6. With `sigmoid`, the extra layer of Stacey et al."""

    def __init__(
        self, hidden_size: int, classes: int, *, sigmoid: bool, two_layers: bool = False
    ) -> None:
        super().__init__()
        self.sigmoid = sigmoid
        self.project = nn.Linear(hidden_size, hidden_size)
        self.score = nn.Linear(hidden_size, 1, bias=sigmoid)
        self.classify: Any = nn.Linear(hidden_size, classes)
        if two_layers:  # the shape of BERT's and RoBERTa's own heads
            first = nn.Linear(hidden_size, hidden_size)
            self.classify = nn.Sequential(first, nn.Tanh(), self.classify)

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


class Output(NamedTuple):
    logits: Tensor  # [batch, classes]
    layers: list[Tensor]  # the pooled token's attention, [batch, heads, length], last layer last
    pooling: Tensor | None  # the attention layer's weights, [batch, length]

    @property
    def attention(self) -> Tensor:
        """The attention behind the prediction, [batch, length]."""
        return self.layers[-1].mean(1) if self.pooling is None else self.pooling


class Classifier(nn.Module):
    """`network` is a Transformers classifier, or a bare encoder under an attention layer."""

    def __init__(self, network: Any, head: Head) -> None:
        super().__init__()
        self.network = network
        self.head = head
        self.layer = None
        if head != "standard":
            size, classes = self.config.hidden_size, self.config.num_labels
            sigmoid = head in ("sigmoid-layer", "tagger")
            kept = getattr(self.config, "kept_head", False)
            self.layer = AttentionLayer(size, classes, sigmoid=sigmoid, two_layers=kept)
        self.every_token = self.layer is not None  # whether the head reads past the first token
        self.own_pass = False
        self.reads_windows = False  # a long text piece by piece, and not its start alone
        self.is_mean_pooled = False
        self.is_foreign = False  # then Transformers' own code runs it

    def on(self, compute: Compute) -> "Classifier":
        is_known = self.config.model_type in forward_pass.MODEL_TYPES and not self.is_foreign
        self.own_pass = compute.settings.speedups and is_known
        return self.to(compute.device)

    @property
    def config(self) -> Any:
        return self.network.config

    @property
    def classes(self) -> list[str]:
        return [str(self.config.id2label[place]) for place in range(self.config.num_labels)]

    @property
    def is_multi_label(self) -> bool:
        return bool(self.config.problem_type == "multi_label_classification")

    @property
    def pad_id(self) -> int:
        return int(getattr(self.config, "pad_token_id", 0) or 0)

    def forward(self, batch: Batch, attention_layers: int = 0) -> Output:
        if self.own_pass:
            hidden, layers = forward_pass.encode(
                self.network.base_model,
                batch,
                every_token=self.every_token,
                attention_layers=attention_layers,
            )
            if self.layer is None:
                return Output(forward_pass.classify(self.network, hidden).float(), layers, None)
        else:
            result, layers = self._transformers_pass(batch, attention_layers)
            if self.layer is None:
                return Output(result.logits.float(), layers, None)
            hidden = result.last_hidden_state
        # Of the poolers, only BERT's kind was pretrained.
        pools = self.head == "pooler-layer" and self.config.model_type == "bert"
        logits, pooling = self.layer(hidden, batch.mask, self.network.pooler if pools else None)
        return Output(
            logits,
            layers,
            self.layer.scores(hidden).sigmoid() if self.head == "tagger" else pooling,
        )

    def first_token_state(self, batch: Batch) -> Tensor:
        base = self.network.base_model
        if self.own_pass:
            return forward_pass.encode(base, batch, every_token=False, attention_layers=0)[0][:, 0]
        return base(input_ids=batch.ids, attention_mask=batch.mask.long())[0][:, 0]

    def freeze(self, count: int) -> None:
        """The embeddings and the lowest layers, which the backward pass then need not reach."""
        base, depth = self.network.base_model, self.config.num_hidden_layers
        layers = next(each for each in base.modules() if isinstance(each, nn.ModuleList))
        if len(layers) != depth:
            raise HuaslimError("this encoder's layers share weights. Set frozen_layers to 0.")
        if count > depth:
            raise HuaslimError(f"this encoder has {depth} layers. Lower frozen_layers.")
        base.embeddings.requires_grad_(False)
        layers[:count].requires_grad_(False)

    @torch.no_grad()
    def start_at_prior(self, counts: Tensor) -> None:
        """Else skewed labels first teach the encoder to give one answer, and it may stay so."""
        last_layer(self).bias.add_(counts.log() - counts.log().mean())

    @torch.no_grad()
    def start_at_first_token(self, batch: Batch) -> None:
        assert self.layer
        hidden = self.eval()._transformers_pass(batch, 0)[0].last_hidden_state
        self.layer.start_at_first_token(hidden, batch.mask)

    def _transformers_pass(self, batch: Batch, attention_layers: int) -> tuple[Any, list[Tensor]]:
        inputs = {"input_ids": batch.ids, "attention_mask": batch.mask.long()}
        types = getattr(self.config, "type_vocab_size", 0)
        if types > 1 or (not is_supported(self.config) and batch.type_ids.any()):
            inputs["token_type_ids"] = batch.type_ids
        if not attention_layers:
            return self.network(**inputs), []
        if self.config._attn_implementation != "eager":  # the only one that returns weights
            self.network.set_attn_implementation("eager")
        result = self.network(**inputs, output_attentions=True)
        # ModernBERT's head may read the mean of the tokens, and then every row counts.
        pooled = batch.mask[:, None, :, None]
        by_mean = self.layer is None and getattr(self.config, "classifier_pooling", "") == "mean"
        rows = [
            (layer.float() * pooled).sum(2) if by_mean else layer[:, :, 0].float()
            for layer in result.attentions[-attention_layers:]
        ]
        # In training these have also been through dropout.
        return result, [row / row.sum(-1, keepdim=True).clamp_min(1e-9) for row in rows]


def load_network(loader: str, name: str, config: Any) -> tuple[Any, list[str]]:
    """A model from safetensors, and the names of the head's weights that its file lacks."""
    check_weights(name, config)
    network, found = from_pretrained(
        loader,
        name,
        config=config,
        use_safetensors=True,
        use_kernels=False,  # on a GPU, Transformers would fetch code from the Hub and run it
        dtype=torch.float32,
        output_loading_info=True,
    )
    prefix = "" if network.base_model is network else f"{network.base_model_prefix}."
    missing = sorted(found["missing_keys"])
    if lost := [key for key in missing if key.startswith(prefix) and "pooler" not in key]:
        raise HuaslimError(f"{name!r} lacks encoder weights such as {lost[0]}. Save it again.")
    return network, missing


def new_classifier(encoder: str, classes: Sequence[str], head: Head, seed: int) -> Classifier:
    """A pretrained encoder under a fresh head, even if the checkpoint has a head of its own."""
    from transformers import AutoModelForSequenceClassification

    config = load_config(encoder)
    # Of the supported encoders, only ModernBERT pretrains a layer of its classifier.
    has_head = config.model_type == "modernbert" and head == "standard"
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        loaded, _ = load_network(
            "AutoModelForMaskedLM" if has_head else "AutoModel", encoder, config
        )
        network, config = loaded, loaded.config
        config.id2label = dict(enumerate(classes))
        config.label2id = {name: place for place, name in enumerate(classes)}
        config.problem_type = "single_label_classification"
        if head == "standard":
            network = AutoModelForSequenceClassification.from_config(config, dtype=torch.float32)
            # Not strictly: RoBERTa's classifier has no pooler.
            network.base_model.load_state_dict(loaded.base_model.state_dict(), strict=False)
        if has_head:
            network.head.load_state_dict(loaded.head.state_dict())
        return Classifier(network, head)


def last_layer(model: Classifier) -> nn.Linear:
    head = model.layer or model.network.classifier
    return [each for each in head.modules() if isinstance(each, nn.Linear)][-1]


def readout_of(model: Classifier) -> Array:
    """Its last layer: a row for each class, with the bias last."""
    return np.column_stack([each.detach().cpu() for each in last_layer(model).parameters()])


def with_last_layer(model: Classifier, classes: Sequence[str], readout: Array) -> Classifier:
    """A copy with other classes, and a row of `readout` for each."""
    layer = last_layer(model := deepcopy(model))
    weights = torch.tensor(readout, dtype=torch.float32, device=layer.weight.device)
    layer.weight = nn.Parameter(weights[:, :-1].clone())
    layer.bias = nn.Parameter(weights[:, -1].clone())
    layer.out_features = model.network.num_labels = len(classes)
    model.config.id2label = dict(enumerate(classes))
    model.config.label2id = {name: place for place, name in enumerate(classes)}
    return model


def head_layers(network: Any) -> tuple[nn.Linear, nn.Linear]:
    """The hidden and the output layer of a stock head."""
    if network.config.model_type == "bert":
        return network.bert.pooler.dense, network.classifier
    if network.config.model_type == "distilbert":
        return network.pre_classifier, network.classifier
    return network.classifier.dense, network.classifier.out_proj


@torch.no_grad()
def with_own_head(name: str, classes: Sequence[str], head: Head, seed: int) -> Classifier:
    """A fine-tuned model that answers as it did. Its labels are matched to `classes` by name."""
    config = load_config(name)
    places = {str(label).lower(): place for place, label in config.id2label.items()}
    if config.model_type not in ("bert", "roberta") or places.keys() != {*map(str.lower, classes)}:
        raise HuaslimError(
            f"keep_head needs a BERT or RoBERTa classifier with the labels {listed(classes)}. "
            f"{name!r} is a {config.model_type} model with {listed(places)}."
        )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network, _ = load_network("AutoModelForSequenceClassification", name, config)
        hidden, last = head_layers(network)
        config = network.config
        for weights in last.parameters():
            weights.copy_(weights[[places[label.lower()] for label in classes]])
        config.id2label = dict(enumerate(classes))
        config.label2id = {label: place for place, label in enumerate(classes)}
        if head == "standard":
            return Classifier(network, head)
        encoder, _ = load_network("AutoModel", name, config)
        encoder.config.kept_head = True
        model = Classifier(encoder, "softmax-layer" if head == "pooler-layer" else head)
    assert model.layer
    model.layer.classify[0], model.layer.classify[2] = hidden, last
    return model
