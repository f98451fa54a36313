"""One file that holds all that a node without a network needs to run a task's grid."""

import io
import lzma
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
from safetensors.torch import save

from huaslim.core.errors import HuaslimError
from huaslim.core.files import write_json
from huaslim.core.messages import say
from huaslim.data.examples import Examples
from huaslim.data.words import split_words
from huaslim.experiments.node import ENCODER_FOLDER, GAZE_FILE, PARAMETERS, PLANES
from huaslim.experiments.parameters import Parameters
from huaslim.experiments.stored import ARTIFACTS, PLAN, StoredWork
from huaslim.methods.registry import METHODS
from huaslim.models.classifier import new_classifier
from huaslim.tokens.pretrained import quietly
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.workflow.find import FINDINGS
from huaslim.workflow.gaze import GAZE, piece_gaze
from huaslim.workflow.given import SPLITS, TRAIN
from huaslim.workflow.tokenize import PRETRAINED_TOKENIZER, TOKENIZER, TOKENS

# What huaslim needs beyond the usual image of torch, Transformers and the scientific packages.
WHEELS: tuple[str, ...] = ("pydantic", "pydantic-core", "annotated-types", "typing-inspection")
WHEELS += ("textblob", "nltk", "defusedxml")
_PLATFORMS = ("manylinux_2_28_x86_64", "manylinux_2_17_x86_64", "manylinux2014_x86_64")
_CHECKOUT = Path(__file__).parents[3]


def prepare_for_node(parameters: Parameters) -> None:
    """In the current folder, where the task is prepared: all that needs a network or wordfreq."""
    (task,), (encoder,) = parameters.tasks, parameters.encoders
    work = StoredWork("student", task, encoder)
    work.produce(TOKENIZER, TOKENS, GAZE, FINDINGS)
    rows = [parameters.row(task, row) for row in parameters.methods]
    needs = [METHODS[name].needs_under(own) for name, own in rows]
    if any(each.source == "piece-gaze" for each in needs):
        piece_gaze(work)
    np.save(GAZE_FILE, work[GAZE].values.round().clip(max=2**16 - 1).astype(np.uint16))
    _save_encoder(work, parameters.training(task, encoder).model)
    for folder in (PLAN, ARTIFACTS / "gaze", ARTIFACTS / "encoders"):  # the node makes these again
        shutil.rmtree(folder)
    for path in (ARTIFACTS / "data").rglob("*.parquet"):  # xz finds far more than Parquet does
        pq.write_table(pq.read_table(path), path, compression="none", use_dictionary=False)
    on_node = {f"encoder.{encoder}.model": str(ENCODER_FOLDER), "student.keep_weights": False}
    on_node["data.dir"] = None  # a path of this machine
    write_json(PARAMETERS, parameters.changed(on_node).model_dump(mode="json"))


def _save_encoder(work: StoredWork, name: str) -> None:
    """In half precision, with zeros for the words that no row has."""
    network = new_classifier(name, ["a", "b"], "softmax-layer", 0).network
    used = _used_ids(work[TOKENIZER], [work[TRAIN], *work[SPLITS].values()])
    used += work[PRETRAINED_TOKENIZER].all_special_ids
    table = network.get_input_embeddings().weight.data
    table[~torch.isin(torch.arange(len(table)), torch.tensor(used))] = 0
    with quietly():
        network.config.save_pretrained(ENCODER_FOLDER)
        work[PRETRAINED_TOKENIZER].save_pretrained(ENCODER_FOLDER)
    halves = {key: value.half().contiguous() for key, value in network.state_dict().items()}
    raw = np.frombuffer(save(halves, {"format": "pt"}), np.uint8)
    # Exponents compress well, once they are apart from the bytes of noise between them.
    PLANES.write_bytes(raw.reshape(-1, 2).T.tobytes())


def _used_ids(tokenizer: Tokenizer, splits: Sequence[Examples]) -> list[int]:
    """With each training word on its own, as the bias model and `auto` may take it."""
    words = {word for field in splits[0].texts for text in field for word in split_words(text)}
    alone = tokenizer.backend.encode_batch([f" {word}" for word in words])
    used = {token for encoding in alone for token in encoding.ids}
    return sorted(
        used.union(*(np.unique(tokenizer.windows(s, []).tokens.ids).tolist() for s in splits))
    )


def download_wheels(packages: Sequence[str], python: str, folder: Path) -> None:
    pinned = [name if "=" in name else f"{name}=={version(name)}" for name in packages]
    command = [
        sys.executable,
        "-m",
        "pip",
        "download",
        "--quiet",
        "--no-deps",
        "--only-binary=:all:",
    ]
    command += [f"--python-version={python}", *(f"--platform={name}" for name in _PLATFORMS)]
    done = subprocess.run([*command, f"--dest={folder}", *pinned], capture_output=True, text=True)
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2]
        raise HuaslimError(
            f"pip could not fetch the wheels ({reason}). Check --wheels and --python."
        )


def write_pack(folder: Path, out: Path) -> None:
    """A zip that Python can run. It holds the program that unpacks it, and one xz archive."""

    def wanted(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        return None if entry.name.endswith(("__pycache__", ".lock")) else entry

    say("Compressing")
    payload = io.BytesIO()
    with (
        lzma.open(payload, "wb", preset=9) as packed,
        tarfile.open(fileobj=packed, mode="w|") as tar,
    ):
        for path in sorted(folder.iterdir()):
            tar.add(path, path.name, filter=wanted)
        for name in ("src/huaslim", "stages"):
            tar.add(_CHECKOUT / name, name, filter=wanted)
    with zipfile.ZipFile(out, "w") as archive:
        archive.write(Path(__file__).with_name("unpack.py"), "__main__.py")
        archive.writestr("payload.tar.xz", payload.getvalue())
