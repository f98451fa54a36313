"""One file that holds all that a node without a network needs to run a task's grid."""

import io
import lzma
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch
from safetensors.torch import save

from huaslim.attention.spans import Spans
from huaslim.core.files import atomic, write_json
from huaslim.core.messages import HuaslimError, say
from huaslim.core.settings import ComputeSettings, TrainSettings
from huaslim.data.examples import Examples
from huaslim.data.words import split_words
from huaslim.models.classifier import new_classifier
from huaslim.models.compute import choose_compute
from huaslim.models.pretrained import load_tokenizer, quietly
from huaslim.models.tokenizer import Tokenizer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import PARAMETERS, Paths
from huaslim.pipeline.rows import rows_of_grid

# What huaslim needs beyond the usual image of torch, Transformers and the scientific packages.
WHEELS: tuple[str, ...] = ("pydantic", "pydantic-core", "annotated-types", "typing-inspection")
WHEELS += ("typing-extensions", "textblob", "nltk", "defusedxml")
_PLATFORMS = ("manylinux_2_28_x86_64", "manylinux_2_17_x86_64", "manylinux2014_x86_64")
_GAZE, _WORD_GAZE = Path("gaze.npy"), "gaze.parquet"
_ENCODER, _PLANES = Path("encoder"), Path("encoder/weights.planes")
_NODE = ("experiments/__init__.py", "experiments/node.py")
_CHECKOUT = Path(__file__).parents[3]


def prepare_for_node(parameters: Parameters, paths: Paths) -> None:
    """In the current folder, after the stages that need a network or wordfreq."""
    train = Examples.load(paths.rows())
    gaze = Spans.load(paths.simulated / _WORD_GAZE, train.checksum).values
    np.save(_GAZE, gaze.round().clip(max=2**16 - 1).astype(np.uint16))
    _save_encoder(paths, parameters.training(paths.task, paths.encoder))
    _save_findings(parameters, paths, train)
    (paths.simulated / _WORD_GAZE).unlink()  # the node makes these again
    shutil.rmtree(paths.tokenizer.parent)
    for path in map(paths.rows, paths.splits()):  # xz finds far more than Parquet does
        pq.write_table(pq.read_table(path), path, compression="none", use_dictionary=False)
    on_node = {f"encoder.{paths.encoder}.model": str(_ENCODER), "data.dir": None}  # of this machine
    write_json(PARAMETERS, parameters.changed(on_node).model_dump(mode="json"))


def _save_findings(parameters: Parameters, paths: Paths, train: Examples) -> None:
    if any(row.needs.findings for row in rows_of_grid(parameters, paths.task).values()):
        from huaslim.findings.table import save_findings
        from huaslim.pipeline.findings import findings_in

        findings = findings_in(train, parameters, choose_compute(parameters.compute))
        save_findings(paths.packed_findings, findings, rows=train.checksum)


def restore_on_node(paths: Paths) -> None:
    """The weights and the gaze, from the forms in which they compress best."""
    with atomic(_ENCODER / "model.safetensors") as scratch:
        scratch.write_bytes(np.fromfile(_PLANES, np.uint8).reshape(2, -1).T.tobytes())
    train, values = Examples.load(paths.rows()), np.load(_GAZE).astype(np.float32)
    replace(Spans.of_words(train), values=values).save(paths.simulated / _WORD_GAZE, train)


def adjusted(packed: Parameters, changes: Mapping[str, Any]) -> Parameters:
    """How to train may be settled on the node. The rows and their tokens were settled before."""

    def settled(parameters: Parameters) -> list[Any]:
        training = parameters.training(parameters.tasks[0], parameters.encoders[0])
        sections = parameters.model_dump(include={"tasks", "encoders", "data", "gaze", "finder"})
        return [sections, training.model, training.max_tokens]

    if settled(changed := packed.changed(changes)) != settled(packed):
        raise HuaslimError(
            "--set cannot change a pack's task, encoder, max_tokens, data, gaze or finder. "
            "Make another pack for that."
        )
    return changed


def machine(settings: ComputeSettings) -> dict[str, Any]:
    versions = {package: version(package) for package in ("torch", "transformers")}
    return {"hardware": str(choose_compute(settings)), "versions": versions}


def _save_encoder(paths: Paths, settings: TrainSettings) -> None:
    """In half precision, with zeros for the words that no row has."""
    network = new_classifier(settings.model, ["a", "b"], "softmax-layer", 0).network
    pretrained = load_tokenizer(settings.model, settings.max_tokens)
    splits = [Examples.load(paths.rows(split)) for split in paths.splits()]
    used = _used_ids(Tokenizer.load(paths.tokenizer), splits) + pretrained.all_special_ids
    table = network.get_input_embeddings().weight.data
    table[~torch.isin(torch.arange(len(table)), torch.tensor(used))] = 0
    with quietly():
        network.config.save_pretrained(_ENCODER)
        pretrained.save_pretrained(_ENCODER)
    halves = {key: value.half().contiguous() for key, value in network.state_dict().items()}
    raw = np.frombuffer(save(halves, {"format": "pt"}), np.uint8)
    # Exponents compress well, once they are apart from the bytes of noise between them.
    _PLANES.write_bytes(raw.reshape(-1, 2).T.tobytes())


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
        for name in ("src/huaslim", "stages", *_NODE):
            tar.add(_CHECKOUT / name, name, filter=wanted)
    with zipfile.ZipFile(out, "w") as archive:
        archive.write(Path(__file__).with_name("unpack.py"), "__main__.py")
        archive.writestr("payload.tar.xz", payload.getvalue())
