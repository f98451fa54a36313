"""Trained models as Hugging Face folders."""

import json
import re
from dataclasses import dataclass
from importlib.util import find_spec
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
    loading,
    model_file,
    position_limit,
    quietly,
    wrapping,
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
    described = read_json(folder / "tokenizer_config.json")
    if described.get("tokenizer_class") == "TokenizersBackend":  # Transformers 4 lacks that name
        described["tokenizer_class"] = "PreTrainedTokenizerFast"
        write_json(folder / "tokenizer_config.json", described)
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
        "labels for each text": "any number" if saved.classifier.is_multi_label else "one",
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
    refuse_pickle(name)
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
    classifier.is_foreign = not about
    classifier.reads_windows = about.get("windows", False)
    classifier.is_mean_pooled = about.get("mean_pooled", False)
    limit = max_tokens or about.get("max_tokens") or min(position_limit(classifier.config), 512)
    return Saved(classifier.eval(), load_tokenizer(name, limit, classifier.config), about)


def refuse_pickle(name: str) -> None:
    if Path(name).is_file():
        load = f"joblib.load({name!r})  # or however you load it"
        raise HuaslimError(
            wrapping(f"{name} is a file, and a pickle could run code", "joblib", load)
        )
    if model_file(name, "model_head.pkl"):
        load = f"setfit.SetFitModel.from_pretrained({name!r})"
        raise HuaslimError(
            wrapping(f"{name!r} is a SetFit model, whose head is a pickle", "setfit", load)
        )


def load_adapter(name: str) -> tuple[Any, Any] | None:
    """A PEFT folder's model and tokenizer. None if it is no such folder."""
    refuse_pickle(name)
    if not (path := model_file(name, "adapter_config.json")):
        return None
    if not (find_spec("peft") and (weights := model_file(name, "adapter_model.safetensors"))):
        raise HuaslimError(
            f"{name!r} holds an adapter, which needs safetensors weights and `pip install peft`."
        )
    from peft import PeftModel

    base = read_json(path).get("base_model_name_or_path") or ""
    config = from_pretrained("AutoConfig", name if model_file(name, "config.json") else base)
    with loading(name):
        adapted = load_file(weights)
    for key, values in adapted.items():  # the base model need not know the labels
        if (
            re.search(r"\.(classifier|score)(\.out_proj)?\.weight$", key)
            and len(values) != config.num_labels
        ):
            config.num_labels = len(values)
    network, missing = load_network("AutoModelForSequenceClassification", base, config)
    if lost := [key for key in missing if not any(each.endswith(f".{key}") for each in adapted)]:
        raise HuaslimError(
            f"neither the adapter {name!r} nor its base {base!r} has the weights {lost[0]}, so "
            "they would be random. Train it with that module in modules_to_save, or merge it into "
            "the model that it was trained in, and save that."
        )
    with_tokenizer = name if model_file(name, "tokenizer_config.json") else base
    with loading(name):
        model = PeftModel.from_pretrained(network, name)
    return model, load_tokenizer(with_tokenizer, min(position_limit(config), 512), config)


def _as_classifier(network: Any, name: str) -> Classifier:
    if network.config.num_labels < 2:
        raise HuaslimError(
            f"{name!r} gives one number a text, which does not say which label it is for. Wrap it "
            "in a function, and pass that as MODULE:classify:\n"
            '    pipe = transformers.pipeline("text-classification", FOLDER)\n'
            '    def classify(texts): return [{"YES_LABEL": each["score"]} for each in pipe(texts)]'
        )
    if network.config.problem_type == "regression":
        raise HuaslimError(f"{name!r} does not choose one of several classes. Name one that does.")
    text = network.config.get_text_config()
    if getattr(text, "pad_token_id", None) is None and not is_supported(network.config):
        text.pad_token_id = -1  # a decoder wants one for any batch, though none is padded
    return Classifier(network, "standard").eval()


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
