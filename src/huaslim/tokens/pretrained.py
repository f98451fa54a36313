"""The one door to pretrained files: no pickles, no remote code, and clear errors."""

from pathlib import Path
from typing import Any

from huaslim.core.errors import HuaslimError, is_disk_full

SUPPORTED = ("bert", "roberta", "distilbert", "xlm-roberta", "deberta-v2", "modernbert")


def from_pretrained(loader: str, name: str, **options: Any) -> Any:
    """Call `transformers.<loader>.from_pretrained`."""
    if not Path(name).is_dir() and (Path(name).exists() or name.startswith(("/", ".", "~"))):
        raise HuaslimError(f"{name} is not a folder. Name a model's folder, or a model on the Hub.")
    import transformers  # takes seconds

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, loader).from_pretrained(
            name, trust_remote_code=False, **options
        )
    except Exception as error:  # each library underneath has its own exception types
        if is_disk_full(error):
            raise
        if Path(name).is_dir():
            mend = "The folder needs config.json, a tokenizer and whole safetensors weights"
        else:
            mend = "Check the name and the network, or name a local folder with safetensors weights"
        reason = str(error).strip().split("\n")[0][:300]
        raise HuaslimError(f"cannot load the model {name!r} ({reason}). {mend}.") from error


def load_config(name: str) -> Any:
    config = from_pretrained("AutoConfig", name)
    if config.model_type not in SUPPORTED or getattr(config, "is_decoder", False):
        raise HuaslimError(
            f"{name!r} is a {config.model_type} model, which huaslim does not support. "
            f"Choose an encoder of one of these types: {', '.join(SUPPORTED)}."
        )
    return config


def position_limit(config: Any) -> int:
    reserved = config.pad_token_id + 1 if "roberta" in config.model_type else 0
    return int(config.max_position_embeddings - reserved)


def load_tokenizer(name: str, max_tokens: int, config: Any = None) -> Any:
    config = config or load_config(name)
    if max_tokens > position_limit(config):
        raise HuaslimError(
            f"max_tokens is {max_tokens}, but {name!r} takes at most {position_limit(config)}. "
            "Lower it."
        )
    tokenizer = from_pretrained("AutoTokenizer", name, config=config, model_max_length=max_tokens)
    # With no vocabulary file Transformers builds an empty tokenizer and says nothing.
    empty = len(tokenizer) <= len(tokenizer.all_special_ids)
    if empty or not hasattr(tokenizer, "backend_tokenizer"):
        raise HuaslimError(f"{name!r} has no usable tokenizer. Save its tokenizer.json beside it.")
    return tokenizer
