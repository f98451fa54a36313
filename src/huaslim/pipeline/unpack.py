"""A pack's first program. It has only the standard library until it has unpacked the rest."""

import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path


def main() -> None:
    pack = Path(sys.argv[0]).resolve()
    with zipfile.ZipFile(pack) as archive:
        entry = archive.getinfo("payload.tar.xz")
        folder = pack.with_name(f"{pack.stem}-{entry.CRC:08x}")  # another pack gets another
        if not (folder / "unpacked").exists():
            with tarfile.open(fileobj=archive.open(entry), mode="r|xz") as tar:
                tar.extraction_filter = getattr(tarfile, "data_filter", None)  # new in 3.11.4
                tar.extractall(folder)
            for wheel in (folder / "wheels").glob("*.whl"):
                zipfile.ZipFile(wheel).extractall(folder / "site")
            (folder / "unpacked").touch()
    paths = [str(folder), str(folder / "site"), *filter(None, [os.environ.get("PYTHONPATH")])]
    changes = {"PYTHONPATH": os.pathsep.join(paths), "HF_HUB_OFFLINE": "1", "DVC_ROOT": str(folder)}
    scores = pack.with_name(f"{pack.stem}-scores.zip")
    command = [
        sys.executable,
        "-m",
        "experiments.node",
        str(folder),
        f"--out={scores}",
        *sys.argv[1:],
    ]
    sys.exit(subprocess.run(command, env=os.environ | changes).returncode)


if __name__ == "__main__":
    main()
