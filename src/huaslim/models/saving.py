"""Trained models as Hugging Face folders."""

import json
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from huaslim.core.files import (
    FORMAT_VERSION,
    check_version,
    read_json,
    unreadable,
    write_json,
    write_text,
)
from huaslim.core.messages import HuaslimError
from huaslim.models.classifier import Classifier, load_network
from huaslim.models.pretrained import (
    from_pretrained,
    is_supported,
    load_tokenizer,
    model_file,
    position_limit,
    quietly,
)
from huaslim.models.tokenizer import Tokenizer

# Transformers knows neither this type nor this file, so it can never load the model without
# its attention layer.
_LAYER_TYPE = "huaslim-attention-layer"
_LAYER_WEIGHTS = "attention_layer_model.safetensors"


@dataclass(frozen=True)
class Saved:
    classifier: Classifier
    pretrained_tokenizer: Any
    about: dict[str, Any]  # empty for a model that huaslim did not train

    @property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.wrap(self.pretrained_tokenizer, self.pretrained_tokenizer.model_max_length)


def save_model(folder: Path, saved: Saved) -> None:
    classifier, tokenizer = saved.classifier, saved.pretrained_tokenizer
    about = {**saved.about, "format_version": FORMAT_VERSION, "head": classifier.head}
    about |= {"windows": classifier.reads_windows, "mean_pooled": classifier.is_mean_pooled}
    classifier.config.huaslim = about | {"max_tokens": tokenizer.model_max_length}
    tokenizer.save_pretrained(folder)
    write_text(folder / "README.md", _model_card(saved))
    if classifier.layer is None:
        with quietly():
            classifier.network.save_pretrained(folder)
        return
    weights = {name: value.cpu().contiguous() for name, value in classifier.state_dict().items()}
    save_file(weights, folder / _LAYER_WEIGHTS)
    encoder = classifier.config.to_dict() | {"_name_or_path": ""}
    write_json(folder / "config.json", {"model_type": _LAYER_TYPE, "encoder": encoder})


def _model_card(saved: Saved) -> str:
    about = saved.about
    if saved.classifier.layer is None:
        loading = 'transformers.pipeline("text-classification", model=FOLDER, truncation=True)'
    else:
        loading = "huaslim.load_model(FOLDER)  # Transformers alone cannot load its attention layer"
    # Indented blocks, because nothing in a label or a path can break out of one.
    facts = {
        "encoder": about["encoder"],
        "method": about["method"],
        "training rows": about["rows"],
        "seed": about["seed"],
        "input": "a pair of texts" if about["paired"] else "one text",
        "most tokens": saved.pretrained_tokenizer.model_max_length,
        "longer texts": "huaslim reads them whole, and Transformers cuts them"
        if saved.classifier.reads_windows
        else "are cut",
        "labels": saved.classifier.classes,
    }
    lines = "".join(
        f"    {name}: {json.dumps(fact, ensure_ascii=False)}\n" for name, fact in facts.items()
    )
    return (
        "---\npipeline_tag: text-classification\ntags: [huaslim]\n---\n\n"
        f"# A text classifier trained with huaslim\n\n{lines}\nLoad it with:\n\n    {loading}\n\n"
        "It has been scored only on data like its training rows, and may lean on shortcuts that "
        "were not found.\n"
    )


def load_saved(name: str, max_tokens: int | None = None) -> Saved:
    """A model that huaslim trained, or any fine-tuned sequence classifier."""
    config_path = model_file(name, "config.json")
    stored = read_json(config_path) if config_path else {}
    about = stored.get("encoder", stored).get("huaslim", {})
    check_version(Path(name), about.get("format_version", 0))
    if stored.get("model_type") == _LAYER_TYPE:
        classifier = _load_with_layer(name, stored["encoder"])
    else:
        network, missing = load_network(
            "AutoModelForSequenceClassification", name, from_pretrained("AutoConfig", name)
        )
        if missing:
            raise HuaslimError(
                f"{name!r} has no trained classification head. Name a fine-tuned classifier, or "
                "train from this encoder with --model."
            )
        classifier = _as_classifier(network, name)
    classifier.reads_windows = about.get("windows", False)
    classifier.is_mean_pooled = about.get("mean_pooled", False)
    limit = max_tokens or about.get("max_tokens") or min(position_limit(classifier.config), 512)
    return Saved(classifier.eval(), load_tokenizer(name, limit, classifier.config), about)


def multi_label_pipeline(name: str) -> Any:
    """None, unless the model gives each label a probability of its own."""
    stored = read_json(path) if (path := model_file(name, "config.json")) else {}
    if stored.get("problem_type") != "multi_label_classification":
        return None
    config = from_pretrained("AutoConfig", name)
    network, _ = load_network("AutoModelForSequenceClassification", name, config)
    tokenizer = load_tokenizer(name, min(position_limit(config), 512), config)
    with quietly() as transformers:
        return transformers.pipeline("text-classification", network, tokenizer=tokenizer)


def _as_classifier(network: Any, name: str) -> Classifier:
    chooses = network.config.problem_type in (None, "single_label_classification")
    if network.config.num_labels < 2:
        raise HuaslimError(
            f"{name!r} gives one number a text, which does not say which label it is for. Wrap it "
            "in a function, and pass that as MODULE:classify:\n"
            '    pipe = transformers.pipeline("text-classification", FOLDER)\n'
            '    def classify(texts): return [{"YES_LABEL": each["score"]} for each in pipe(texts)]'
        )
    if not chooses:
        raise HuaslimError(f"{name!r} does not choose one of several classes. Name one that does.")
    text = network.config.get_text_config()
    if getattr(text, "pad_token_id", None) is None and not is_supported(network.config):
        text.pad_token_id = -1  # a decoder wants one for any batch, though none is padded
    return Classifier(network, "standard").eval()


def copy_of_network(network: Any, tokenizer: Any, max_tokens: int | None) -> Saved:
    """A Transformers classifier that is already loaded."""
    name, limit = network.name_or_path, max_tokens or min(position_limit(network.config), 512)
    if tokenizer is None and not name:
        raise HuaslimError("this model has no tokenizer. Pass a transformers.pipeline with both.")
    tokenizer = deepcopy(tokenizer or load_tokenizer(name, limit, network.config))
    tokenizer.model_max_length = min(limit, tokenizer.model_max_length)
    return Saved(_as_classifier(deepcopy(network).float(), name), tokenizer, {})


def _load_with_layer(name: str, encoder: dict[str, Any]) -> Classifier:
    from transformers import AutoConfig, AutoModel

    with torch.random.fork_rng(devices=[]):
        network = AutoModel.from_config(AutoConfig.for_model(**encoder), dtype=torch.float32)
        classifier = Classifier(network, encoder["huaslim"]["head"])
    path = model_file(name, _LAYER_WEIGHTS) or Path(name, _LAYER_WEIGHTS)
    try:
        classifier.load_state_dict(load_file(path))
    except (SafetensorError, OSError, RuntimeError) as error:
        raise unreadable(path) from error
    return classifier
