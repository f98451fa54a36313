import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

# Test workers share the cores, and their subprocesses inherit this.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["GLOO_SOCKET_IFNAME"] = "lo" if os.uname().sysname == "Linux" else "lo0"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    from toys import save_toy_encoder

    @cache
    def build(architecture="bert", dropout=0.1):
        return save_toy_encoder(tmp_path_factory.mktemp(architecture), architecture, dropout)

    return build


@pytest.fixture(scope="session")
def compute():
    from huaslim.models.compute import choose_compute
    from huaslim.models.settings import ComputeSettings

    return choose_compute(ComputeSettings(device="cpu", precision="fp32"))


@pytest.fixture(scope="session")
def tokenizer(encoder):
    from huaslim.tokens.pretrained import load_tokenizer
    from huaslim.tokens.tokenizer import Tokenizer

    return Tokenizer.wrap(load_tokenizer(encoder(), 64), 64)


@pytest.fixture(scope="session")
def benchmark_data():
    """The folder of real benchmarks that HUASLIM_DATA names."""
    if not os.environ.get("HUASLIM_DATA"):
        pytest.skip("needs the real benchmarks: set HUASLIM_DATA to their folder")
    return Path(os.environ["HUASLIM_DATA"])
