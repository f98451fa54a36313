import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from toys import ARCHITECTURES, demo, labelled, reviews

import huaslim
from huaslim import HuaslimError
from huaslim.core.arrays import row_sums
from huaslim.core.settings import ComputeSettings, TrainSettings
from huaslim.models.batch import Padding
from huaslim.models.classifier import new_classifier
from huaslim.models.compute import choose_compute, claim_gpu, explain_memory_errors
from huaslim.models.forward_pass import dropout
from huaslim.models.frozen import mean_pooled
from huaslim.models.inference import attention_by_layer, batches_by_length, logits_and_attention
from huaslim.models.pretrained import load_config, load_tokenizer
from huaslim.models.recipe import Objective, Recipe
from huaslim.models.saving import Saved, load_saved, save_model
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.trainer import Trainer

ROWS = demo()["dev"].sample(12, 0)
ABOUT = {"method": "test", "encoder": "toy", "rows": 12, "seed": 0, "paired": True}


def trained(name, compute, head):
    pretrained = load_tokenizer(name, 128)
    tokens = Tokenizer.wrap(pretrained, 128).tokenize(ROWS, ROWS.classes)
    recipe = Recipe(
        Objective(head=head, attention_weight=1), attention=tokens.in_text.astype(np.float32) / 20
    )
    trainer = Trainer(
        TrainSettings(model=name, epochs=1, batch_size=4, learning_rate=0.01), compute, 0
    )
    return Saved(trainer.train(tokens, recipe, "toy").classifier, pretrained, ABOUT), tokens


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_standard_model_matches_transformers(architecture, encoder, compute, tmp_path):
    saved, tokens = trained(encoder(architecture), compute, "standard")
    saved.classifier.train()  # extraction must turn dropout off itself
    logits, attention = logits_and_attention(saved.classifier, tokens, compute)
    assert np.array_equal(attention, logits_and_attention(saved.classifier, tokens, compute)[1])
    assert row_sums(attention, tokens.bounds) == pytest.approx(1, abs=1e-5)

    save_model(tmp_path, saved)
    theirs = transformers.AutoModelForSequenceClassification.from_pretrained(
        tmp_path, attn_implementation="eager"
    )
    inputs = saved.pretrained_tokenizer(*ROWS.texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        output = theirs(**inputs, output_attentions=True)
    assert logits == pytest.approx(output.logits.numpy(), abs=1e-4)
    rows = torch.stack([layer[:, :, 0].mean(1) for layer in output.attentions], -1)
    ours = attention_by_layer(saved.classifier, tokens, compute)[:, :-1]
    assert ours == pytest.approx(rows[inputs["attention_mask"].bool()].numpy(), abs=1e-5)

    pairs = [{"text": a, "text_pair": b} for a, b in zip(*ROWS.texts, strict=True)]
    piped = transformers.pipeline("text-classification", model=str(tmp_path))(pairs)
    probabilities = huaslim.load_model(tmp_path)(*ROWS.texts)
    assert [row["label"] for row in piped] == list(probabilities.idxmax(axis=1))
    assert [row["score"] for row in piped] == pytest.approx(
        list(probabilities.max(axis=1)), abs=1e-4
    )


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_an_attention_layer_loads_whole_or_not_at_all(architecture, encoder, compute, tmp_path):
    saved, tokens = trained(encoder(architecture), compute, "softmax-layer")
    save_model(tmp_path, saved)
    loaded = load_saved(str(tmp_path))
    assert np.array_equal(loaded.tokenizer.tokenize(ROWS, ROWS.classes).ids, tokens.ids)
    before, after = (
        logits_and_attention(each.classifier, tokens, compute)[0] for each in (saved, loaded)
    )
    assert after == pytest.approx(before, abs=1e-6)
    with pytest.raises(ValueError, match="huaslim-attention-layer"):
        transformers.pipeline("text-classification", model=str(tmp_path))
    with pytest.raises(OSError):
        transformers.BertForSequenceClassification.from_pretrained(tmp_path)


def test_a_fine_tuned_checkpoint_gets_a_fresh_head(encoder, compute, tmp_path):
    save_model(tmp_path, trained(encoder(), compute, "standard")[0])
    assert new_classifier(str(tmp_path), ["x", "y", "z"], "standard", 0).classes == ["x", "y", "z"]


def test_what_cannot_be_loaded_safely_is_refused(encoder, tmp_path):
    transformers.GPT2Config().save_pretrained(tmp_path / "gpt")
    with pytest.raises(HuaslimError, match="is a gpt2 model"):
        load_config(str(tmp_path / "gpt"))
    with pytest.raises(HuaslimError, match="no trained classification head"):
        load_saved(encoder())
    with pytest.raises(HuaslimError, match="at most 160"):
        load_tokenizer(encoder(), 512)

    pickled = shutil.copytree(encoder(), tmp_path / "pickled")
    (pickled / "model.safetensors").unlink()
    torch.save(
        transformers.AutoModel.from_pretrained(encoder()).state_dict(),
        pickled / "pytorch_model.bin",
    )
    with pytest.raises(HuaslimError, match="safetensors"):
        new_classifier(str(pickled), ["x", "y"], "standard", 0)

    config = {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}
    (pickled / "config.json").write_text(json.dumps(config))
    (pickled / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(HuaslimError, match="cannot load"):
        load_config(str(pickled))
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_asking_for_a_missing_gpu_is_an_error():
    with pytest.raises(HuaslimError, match="device is cuda"):
        choose_compute(ComputeSettings(device="cuda"))


def test_runs_side_by_side_take_different_gpus(tmp_path):
    first, second = claim_gpu(2, tmp_path), claim_gpu(2, tmp_path)
    assert (first[0], second[0]) == (0, 1)
    third, fourth = claim_gpu(2, tmp_path), claim_gpu(2, tmp_path)
    assert (third[0], fourth[0]) == (0, 1)
    second[1].release()
    assert claim_gpu(2, tmp_path)[0] == 1


def test_running_out_of_memory_says_what_to_lower():
    with pytest.raises(HuaslimError, match="Lower it"), explain_memory_errors("Lower it."):
        torch.empty(2**58)


@pytest.mark.parametrize("size", [100_000, 3_000_000])
def test_pooled_dropout_drops_at_its_rate_and_varies(size):
    torch.manual_seed(0)
    first, second = (dropout(torch.ones(size), 0.2, training=True) for _ in range(2))
    assert first.unique().tolist() == [0, 1.25]
    assert (first == 0).float().mean().item() == pytest.approx(0.2, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.04, abs=0.005)


@pytest.mark.parametrize("architecture", ["bert", "roberta"])
@pytest.mark.parametrize("head", ["standard", "softmax-layer"])
def test_a_kept_head_answers_as_it_did_in_any_order_of_labels(
    architecture, head, encoder, compute, tmp_path
):
    folder, names = encoder(architecture), {0: "Positive", 1: "negative"}
    stock = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, id2label=names
    ).eval()
    stock.save_pretrained(tmp_path)
    (words := transformers.AutoTokenizer.from_pretrained(folder)).save_pretrained(tmp_path)
    rows, trainer = (
        reviews(40),
        Trainer(TrainSettings(model=str(tmp_path), keep_head=True), compute, 0),
    )
    tokens = Tokenizer.pretrained(folder, 64).tokenize(rows, rows.classes)
    model = trainer.untrained(tokens, head)
    if model.layer:  # all its weight on the first token
        model.layer.scores = lambda hidden: (
            99.0 * (torch.arange(hidden.shape[1]) == 0).expand(len(hidden), -1)
        )
    expected = (
        stock(**words(rows.texts[0], padding=True, return_tensors="pt")).logits.detach().numpy()
    )
    assert trainer.logits(model, tokens) == pytest.approx(expected[:, ::-1], abs=1e-4)


@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert"])
@pytest.mark.parametrize("head", ["standard", "softmax-layer"])
def test_dropout_spreads_the_logits_as_it_does_in_transformers(
    architecture, head, encoder, compute
):
    name, rows = encoder(architecture, dropout=0.3), labelled(["the dog saw a good hotel"] * 1_500)
    tokens = Tokenizer.pretrained(name, 32).tokenize(rows, ["a", "b"])
    model = new_classifier(name, ["a", "b"], head, 0).train()
    batch = Padding.of(tokens, np.arange(len(rows))).batch(model.pad_id, compute.device)
    torch.manual_seed(0)
    with torch.no_grad():
        theirs, ours = model(batch).logits, model.on(compute)(batch).logits
    assert model.own_pass
    assert ((ours.mean(0) - theirs.mean(0)).abs() < 0.12 * theirs.std(0)).all()
    assert ours.std(0).tolist() == pytest.approx(theirs.std(0).tolist(), rel=0.08)


def test_the_pooling_layers_attention_is_reported_without_the_speedups_too(
    encoder, tokenizer, compute
):
    tokens = tokenizer.tokenize(labelled(["the dog"]), [])
    plain = replace(compute, settings=compute.settings.changed({"speedups": False}))
    fast, slow = (
        attention_by_layer(mean_pooled(encoder(), ["a", "b"]), tokens, own)
        for own in (compute, plain)
    )
    assert slow == pytest.approx(fast, abs=1e-5)
    assert slow[:, -1] == pytest.approx(1 / 4)


def test_a_batch_ends_where_padding_would_cost_more_than_another_batch():
    lengths = np.array([10, 100, 98, 10, 9, 97])
    batches = [rows.tolist() for rows in batches_by_length(lengths, 640)]
    assert batches == [[1, 2, 5], [0, 3, 4]]
    assert [len(rows) for rows in batches_by_length(lengths, 640, padded=False)] == [1, 1, 1, 2, 1]
