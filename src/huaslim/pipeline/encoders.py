"""Encoders that are local folders, whose weights DVC must watch."""

import shutil
from pathlib import Path

from huaslim.core.files import digest, file_checksum
from huaslim.core.messages import HuaslimError
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import checkout

_LINKS = Path("inputs/encoders/links")


def _files(model: str) -> list[Path]:
    """None for a model on the Hub."""
    return sorted(path for path in Path(model).glob("[!.]*") if path.is_file())


def weights_checksum(model: str) -> str:
    return digest({path.name: file_checksum(path) for path in _files(model)})


def link_local_encoders(params: Parameters) -> None:
    """dvc.yaml cannot name `encoder.NAME.model` as a dependency, so it names these links."""
    shutil.rmtree(_LINKS, ignore_errors=True)
    for name, encoder in params.encoder.items():
        models = {task: changes.get("model", "") for task, changes in encoder.tasks.items()}
        for task, model in (models | {"": encoder.model}).items():
            for path in _files(model) if model else ():
                (folder := _LINKS / name / task).mkdir(parents=True, exist_ok=True)
                (folder / path.name).symlink_to(path.absolute())


def check_in_copy(key: str, path: str) -> None:
    if not Path(path).exists() and (meant := checkout() / path).exists():
        raise HuaslimError(
            f"{key} is {path}, but an experiment runs in a copy that has only what git tracks. "
            f"Give the whole path: {meant.resolve()}"
        )
