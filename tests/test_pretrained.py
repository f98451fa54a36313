"""Pretrained models as their publishers keep them."""

import io
import json
import shutil
import socket
from functools import cache

import pytest
import torch
import transformers
from toys import demo

import huaslim
from huaslim import HuaslimError
from huaslim.models import pretrained
from huaslim.models.classifier import new_classifier
from huaslim.models.inference import attention_by_layer
from huaslim.models.pretrained import load_tokenizer
from huaslim.models.saving import Saved, load_saved, save_model
from huaslim.models.tokenizer import Tokenizer

ROWS = demo()["dev"].sample(6, 0)
ABOUT = {"method": "test", "encoder": "toy", "rows": 6, "seed": 0, "paired": True}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The folder of `someone/model` in an offline copy of the Hub's cache."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository = tmp_path / "models--someone--model"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text("a" * 40)
    return repository / "snapshots" / ("a" * 40)


def change_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))


@pytest.mark.parametrize("route", ["alone", "config", "index"])
def test_no_route_leads_to_a_pickle_or_a_conversion(route, encoder, hub, monkeypatch):
    shutil.copytree(encoder(), hub)
    weights = transformers.AutoModel.from_pretrained(encoder()).state_dict()
    torch.save(weights, hub / ("pytorch_model.bin" if route == "alone" else "adapter_model.bin"))
    if route == "config":
        change_config(hub, transformers_weights="adapter_model.bin")
    else:
        (hub / "model.safetensors").unlink()
    if route == "index":
        index = {"metadata": {}, "weight_map": dict.fromkeys(weights, "adapter_model.bin")}
        (hub / "model.safetensors.index.json").write_text(json.dumps(index))
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", pytest.fail)
    for name in ("someone/model", str(hub)):
        with pytest.raises(HuaslimError, match="no safetensors weights"):
            new_classifier(name, ["x", "y"], "standard", 0)


@pytest.mark.parametrize("head", ["standard", "softmax-layer"])
def test_a_model_of_ours_is_the_same_by_its_name_on_the_hub(head, encoder, hub):
    model = new_classifier(encoder(), ROWS.classes, head, 0)
    save_model(hub, Saved(model, load_tokenizer(encoder(), 12), ABOUT))
    assert load_saved("someone/model").tokenizer.max_tokens == 12
    by_name, by_folder = (huaslim.load_model(each)(*ROWS.texts) for each in ("someone/model", hub))
    assert by_name.equals(by_folder)


def test_no_kernels_are_fetched_from_the_hub(encoder):
    assert not new_classifier(encoder(), ["x", "y"], "softmax-layer", 0).network.use_kernels


def test_a_regression_head_is_no_classifier(encoder, tmp_path):
    model = new_classifier(encoder(), ["valence", "arousal"], "standard", 0)
    save_model(tmp_path, Saved(model, load_tokenizer(encoder(), 12), ABOUT))
    change_config(tmp_path, problem_type="regression")
    with pytest.raises(HuaslimError, match="does not choose one of several classes"):
        huaslim.load_model(tmp_path)


def test_modernbert_keeps_its_head_and_its_mean_pooling(encoder, compute, tmp_path):
    folder = shutil.copytree(encoder("modernbert"), tmp_path / "model")
    change_config(folder, classifier_pooling="mean")
    published = transformers.AutoModelForMaskedLM.from_pretrained(folder)
    published.save_pretrained(folder)
    model = new_classifier(str(folder), ROWS.classes, "standard", 0)
    assert torch.equal(model.network.head.dense.weight, published.head.dense.weight)

    pretrained = load_tokenizer(str(folder), 128)
    tokens = Tokenizer.wrap(pretrained, 128).tokenize(ROWS, ROWS.classes)
    ours = attention_by_layer(model, tokens, compute)[tokens.span(0), -1]
    inputs = pretrained(*(field[0] for field in ROWS.texts), return_tensors="pt")
    with torch.no_grad():
        last = model.network(**inputs, output_attentions=True).attentions[-1]
    assert ours == pytest.approx(last[0].mean((0, 1)).numpy(), abs=1e-5)


def test_a_tokenizer_that_is_only_a_sentencepiece_model(encoder, tmp_path):
    import sentencepiece

    shutil.copy(f"{encoder('deberta-v2')}/config.json", tmp_path)
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(demo()["dev"].texts[0]), model_writer=model, vocab_size=60
    )
    (tmp_path / "spm.model").write_bytes(model.getvalue())
    tokenizer = load_tokenizer(str(tmp_path), 64)
    assert "".join(tokenizer.tokenize("the hotel")) == "▁the▁hotel"


def test_a_silent_hub_is_asked_once_and_the_cache_serves(hub, encoder, monkeypatch, capsys):
    shutil.copytree(encoder(), hub)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        settings = {"HF_HUB_OFFLINE": False, "ENDPOINT": address, "HF_HUB_ETAG_TIMEOUT": 0.1}
        settings["HUGGINGFACE_CO_URL_TEMPLATE"] = address + "/{repo_id}/{revision}/{filename}"
        for name, value in settings.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda _: None)
        monkeypatch.setattr(pretrained, "_PATIENCE", 0.1)
        monkeypatch.setattr(
            pretrained, "_hub_is_silent", cache(pretrained._hub_is_silent.__wrapped__)
        )
        new_classifier("someone/model", ["a", "b"], "standard", 0)
        load_tokenizer("someone/model", 32)
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert "does not answer" in capsys.readouterr().err


def test_a_git_lfs_pointer_is_named(encoder, tmp_path):
    folder = shutil.copytree(encoder(), tmp_path / "model")
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1000\n"
    (folder / "model.safetensors").write_text(pointer)
    with pytest.raises(HuaslimError, match=r"model\.safetensors is a Git LFS pointer"):
        new_classifier(str(folder), ["a", "b"], "standard", 0)


def test_a_saved_tokenizer_has_a_class_that_transformers_4_knows(encoder, tmp_path):
    tokenizer = load_tokenizer(encoder(), 32)
    assert type(tokenizer).__name__ == "TokenizersBackend"
    save_model(tmp_path, Saved(new_classifier(encoder(), "ab", "standard", 0), tokenizer, ABOUT))
    described = json.loads((tmp_path / "tokenizer_config.json").read_text())
    assert described["tokenizer_class"] == "PreTrainedTokenizerFast"
    assert load_saved(str(tmp_path)).pretrained_tokenizer("a dog") == tokenizer("a dog")
