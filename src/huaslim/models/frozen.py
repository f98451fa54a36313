"""A frozen encoder under mean pooling and a linear head, written as a stock Transformers model.

One more layer does the pooling. Its queries and keys are zero, so it attends to every token alike,
and its values are so large that the first token's own state is lost beside their mean.
"""

from copy import deepcopy

import torch

from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError
from huaslim.models import forward_pass
from huaslim.models.classifier import Classifier, head_layers, new_classifier
from huaslim.models.pretrained import MEAN_POOLED

_OUTWEIGHS = 1_000.0  # and stays within float16
_NEARLY_LINEAR = 1e-3  # a scale at which the stock head's tanh changes nothing


@torch.no_grad()
def mean_pooled(encoder: str, classes: list[str]) -> Classifier:
    classifier = new_classifier(encoder, classes, "standard", 0)
    if classifier.config.model_type not in MEAN_POOLED:
        raise HuaslimError(f"{encoder!r} is not one of these types: {', '.join(MEAN_POOLED)}.")
    base = classifier.network.base_model
    blocks = (base.transformer if hasattr(base, "transformer") else base.encoder).layer
    blocks.append(deepcopy(blocks[-1], {id(base.config): base.config}))  # one config for all
    classifier.config.num_hidden_layers += 1
    for weights in blocks[-1].parameters():
        weights.zero_()
    layer, same = forward_pass.layers_of(base)[-1], torch.eye(classifier.config.hidden_size)
    layer.value.weight.copy_(_OUTWEIGHS * same)
    layer.merge.weight.copy_(same)
    for norm in (layer.first_norm, layer.second_norm):
        norm.weight.fill_(1)
    classifier.is_mean_pooled = True
    return classifier.eval()


@torch.no_grad()
def with_readout(encoder: str, classes: list[str], readout: Array) -> Classifier:
    """The stock head has a hidden layer, which is set to pass its input on."""
    classifier = mean_pooled(encoder, classes)
    weights = readout[:, :-1]
    bias = readout[:, -1]
    hidden, last = head_layers(classifier.network)
    size = classifier.config.hidden_size
    shift = size**0.5 * (classifier.config.model_type == "distilbert")  # clear of its ReLU
    hidden.weight.copy_(_NEARLY_LINEAR * torch.eye(size))
    hidden.bias.fill_(_NEARLY_LINEAR * shift)
    last.weight.copy_(torch.from_numpy(weights / _NEARLY_LINEAR))
    last.bias.copy_(torch.from_numpy(bias - shift * weights.sum(1)))
    return classifier
