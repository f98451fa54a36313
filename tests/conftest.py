import json
import os
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

# Test workers share the cores, and their subprocesses inherit this.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["GLOO_SOCKET_IFNAME"] = "lo" if os.uname().sysname == "Linux" else "lo0"
# No test downloads a model, or finds one that this machine happens to have.
_EMPTY_HUB = TemporaryDirectory()
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": _EMPTY_HUB.name}
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def user_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    from toys import save_toy_encoder

    @cache
    def build(architecture="bert", dropout=0.1):
        return save_toy_encoder(tmp_path_factory.mktemp(architecture), architecture, dropout)

    return build


@pytest.fixture(scope="session")
def generator(encoder, tmp_path_factory):
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("generator")
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder(), eos_token="<sep>")
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    sizes = {"n_embd": 32, "n_layer": 1, "n_head": 2, "vocab_size": len(tokenizer)}
    torch.manual_seed(0)
    transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def compute():
    from huaslim.core.settings import ComputeSettings
    from huaslim.models.compute import choose_compute

    return choose_compute(ComputeSettings(device="cpu", precision="fp32"))


@pytest.fixture(scope="session")
def tokenizer(encoder):
    from huaslim.models.pretrained import load_tokenizer
    from huaslim.models.tokenizer import Tokenizer

    return Tokenizer.wrap(load_tokenizer(encoder(), 64), 64)


@pytest.fixture(scope="session")
def benchmark_data():
    """The folder of real benchmarks that HUASLIM_DATA names."""
    if not os.environ.get("HUASLIM_DATA"):
        pytest.skip("needs the real benchmarks: set HUASLIM_DATA to their folder")
    return Path(os.environ["HUASLIM_DATA"])


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture
def marks(saved):
    return lambda **lists: saved(json.dumps(lists), "given.json")


@pytest.fixture
def no_encoder(monkeypatch):
    from toys import embed

    from huaslim.models.vectors import Embedder

    monkeypatch.setattr(Embedder, "__call__", lambda _, phrases: embed(phrases))


@pytest.fixture
def run(capsys):
    from huaslim.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        main(list(map(str, arguments)))
        return capsys.readouterr()

    return run


@pytest.fixture
def refusal(run, capsys):
    def refusal(*arguments):
        with pytest.raises(SystemExit, match="2"):
            run(*arguments)
        return capsys.readouterr().err

    return refusal


@pytest.fixture(scope="session")
def quick(encoder):
    """Flags for a run that only has to finish."""
    return [f"--model={encoder()}", f"--finder-model={encoder()}", "--epochs=1", "--top=0"]


@pytest.fixture(scope="session")
def small_audit(tmp_path_factory, encoder):
    """An audit of train.csv beside it. Its classes start like formulas."""
    import pandas as pd
    from toys import reviews

    import huaslim
    from huaslim.data.tasks.planting import Plant

    folder = tmp_path_factory.mktemp("small")
    rows = Plant({"positive": ["tuesday"], "negative": ["dog"]}, 0.8, 0.7).apply(reviews(300), 1)
    labels = ["+ve" if label == "positive" else "-ve" for label in rows.labels]
    pd.DataFrame({"text": rows.texts[0], "label": labels}).to_csv(folder / "train.csv", index=False)
    options = {"model": encoder(), "finder_model": encoder(), "epochs": 1, "top": 0}
    return huaslim.audit(folder / "train.csv", folder / "A", spurious="tuesday", **options).folder


@pytest.fixture(scope="session")
def tagged(tmp_path_factory, encoder):
    """The folder of an audit of shop reviews, of which the positive ones have a tag."""
    from shop import audit, shop

    return audit(shop(1_000), tmp_path_factory.mktemp("tagged"), encoder).folder


@pytest.fixture(scope="session")
def frozen(encoder):
    """Options for a quick `train` on the frozen toy encoder."""
    return {
        "model": encoder(),
        "finder_model": encoder(),
        "top": 0,
        "settings": {"auto.fine_tune": False},
    }
