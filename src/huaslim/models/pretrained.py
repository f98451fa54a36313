"""The one door to pretrained files: no pickles, no remote code, and clear errors."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from huaslim.core.files import read_json
from huaslim.core.messages import HuaslimError, is_disk_full, is_out_of_memory, warn

SUPPORTED = (
    *("bert", "roberta", "distilbert", "xlm-roberta", "deberta-v2", "modernbert"),
    *("electra", "albert", "mpnet"),
)
MEAN_POOLED = ("bert", "roberta", "xlm-roberta", "distilbert")  # their layers can be written to
_WEIGHTS, _SHARDS = "model.safetensors", "model.safetensors.index.json"
_LFS_POINTER = b"version https://git-lfs"
_PATIENCE = 3  # seconds for the Hub to answer, where the cache can stand in


@contextmanager
def quietly() -> Iterator[Any]:
    """Transformers, without its logs and bars. A host program gets its own settings back."""
    import transformers  # takes seconds

    logging = transformers.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if bars:
        logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def _is_lfs_pointer(path: Path) -> bool:
    is_small = path.is_file() and path.stat().st_size < 1_024  # as Git LFS specifies
    return is_small and path.read_bytes().startswith(_LFS_POINTER)


@cache
def _hub_is_silent() -> bool:
    from huggingface_hub import constants, get_session

    try:
        get_session().head(constants.ENDPOINT, timeout=_PATIENCE, follow_redirects=False)
    except Exception:  # its HTTP library, and so the type, changes with its version
        warn("the Hugging Face Hub does not answer, so models come from its cache")
        return True
    return False


@contextmanager
def _cache_if_silent(name: str) -> Iterator[None]:
    """Else each of a model's files would wait for the Hub in turn, for minutes in all."""
    from huggingface_hub import constants, try_to_load_from_cache

    was_offline = constants.HF_HUB_OFFLINE
    config = not (was_offline or Path(name).exists()) and try_to_load_from_cache(
        name, "config.json"
    )
    if isinstance(config, str) and any(Path(config).parent.glob("*.safetensors")):
        constants.HF_HUB_OFFLINE = _hub_is_silent()
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = was_offline


@contextmanager
def loading(name: str) -> Iterator[Any]:
    if not Path(name).is_dir() and (Path(name).exists() or name.startswith(("/", ".", "~"))):
        raise HuaslimError(f"{name} is not a folder. Name a model's folder, or a model on the Hub.")
    try:
        with quietly() as transformers, _cache_if_silent(name):
            yield transformers
    except Exception as error:  # each library underneath has its own exception types
        if is_disk_full(error):
            raise
        if is_out_of_memory(error):
            raise HuaslimError(
                f"out of memory while loading {name!r}. Free some, or choose a smaller model."
            ) from error
        if pointer := next(filter(_is_lfs_pointer, Path(name).glob("*")), None):
            raise HuaslimError(
                f"{pointer} is a Git LFS pointer, and not the file. Run `git lfs pull` there."
            ) from error
        if Path(name).is_dir():
            mend = "The folder needs config.json, a tokenizer and whole safetensors weights"
        else:
            mend = "Check the name and the network, or name a local folder with safetensors weights"
        reason = str(error).strip().split("\n")[0][:300]
        raise HuaslimError(f"cannot load the model {name!r} ({reason}). {mend}.") from error


def from_pretrained(loader: str, name: str, **options: Any) -> Any:
    """Call `transformers.<loader>.from_pretrained`."""
    with loading(name) as transformers:
        return getattr(transformers, loader).from_pretrained(
            name, trust_remote_code=False, **options
        )


def model_file(name: str, file: str) -> Path | None:
    """One file of a folder or of a model on the Hub. None if it has no such file."""
    with loading(name) as transformers:
        found = transformers.utils.cached_file(
            name,
            file,
            _raise_exceptions_for_missing_entries=False,
        )
    return Path(found) if found else None


def wrapping(cause: str, package: str, load: str) -> str:
    return (
        f"{cause}. If you trust it, put these two lines in my_model.py, and name it as "
        f"my_model:model (MODULE:NAME).\n    import {package}\n    model = {load}"
    )


def check_weights(name: str, config: Any) -> None:
    """Transformers would follow a config, an index or an adapter to a pickle. For a Hub model
    with nothing else, it would ask a service to convert one, and load from a pull request."""
    named = getattr(config, "transformers_weights", None)
    candidates = (model_file(name, file) for file in ([named] if named else [_WEIGHTS, _SHARDS]))
    found = next(filter(None, candidates), None)
    files = [found.name] if found else []
    if found and found.suffix == ".json":
        files = list(read_json(found).get("weight_map", {}).values())
    if not files or not all(str(file).endswith(".safetensors") for file in files):
        load = f'transformers.pipeline("text-classification", {name!r})'
        cause = f"{name!r} has no safetensors weights, and a pickle could run code"
        raise HuaslimError(
            f"{wrapping(cause, 'transformers', load)}\nTo train from it, save it with "
            "save_pretrained, and name that folder."
        )
    if model_file(name, "adapter_config.json"):
        raise HuaslimError(f"{name!r} holds an adapter. Merge it into its model, and save that.")


def is_supported(config: Any) -> bool:
    """Whether it can be trained here, and its attention read. Any classifier can be examined."""
    return config.model_type in SUPPORTED and not getattr(config, "is_decoder", False)


def load_config(name: str) -> Any:
    config = from_pretrained("AutoConfig", name)
    if not is_supported(config):
        raise HuaslimError(
            f"{name!r} is a {config.model_type} model, which huaslim cannot train. "
            f"Choose an encoder of one of these types: {', '.join(SUPPORTED)}."
        )
    return config


def position_limit(config: Any) -> int:
    counts_from_padding = config.model_type in ("roberta", "xlm-roberta", "mpnet")
    reserved = config.pad_token_id + 1 if counts_from_padding else 0
    positions = getattr(config.get_text_config(), "max_position_embeddings", 0)
    return int(positions - reserved) if positions > 0 else sys.maxsize  # relative positions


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
