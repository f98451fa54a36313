"""Any Transformers classifier answers as it does in Transformers."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from toys import reviews

import huaslim
from huaslim.models.saving import copy_of_network, load_saved
from huaslim.shortcuts.stress.networks import network_under_test

CLASSES = ["negative", "positive"]
SIZES = {
    "gpt2": {"n_embd": 16, "n_layer": 1, "n_head": 2},
    "llama": {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    },
    "xlnet": {"d_model": 16, "d_inner": 16, "n_layer": 1, "n_head": 2},
}


def pipeline_of(architecture, encoder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder())
    sizes = SIZES[architecture] | {"vocab_size": len(tokenizer), "initializer_range": 0.5}
    config = transformers.AutoConfig.for_model(
        architecture, id2label=dict(enumerate(CLASSES)), **sizes
    )
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    torch.manual_seed(0)
    network = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    return transformers.pipeline("text-classification", network, tokenizer=tokenizer, device="cpu")


@pytest.mark.parametrize("architecture", SIZES)
def test_decoders_and_others_give_their_own_probabilities(architecture, encoder, compute, tmp_path):
    pipeline, texts = (
        pipeline_of(architecture, encoder),
        ["good", "a bad hotel", "we saw a dog", "bad"],
    )
    expected = [
        {a["label"]: a["score"] for a in pipeline(text, top_k=None)}["positive"] for text in texts
    ]
    pipeline.save_pretrained(tmp_path)
    for saved in (
        load_saved(str(tmp_path)),
        copy_of_network(pipeline.model, pipeline.tokenizer, None),
    ):
        subject = network_under_test(saved.classifier, saved.tokenizer, CLASSES, compute)
        assert subject([(text,) for text in texts])[:, 1] == pytest.approx(expected, abs=1e-4)
        assert subject.attend is None


def test_an_audit_takes_a_pipeline_or_a_loaded_model(encoder, small_audit):
    options = {"finder_model": encoder(), "reader": "none", "top": 0}
    rows = pd.DataFrame({"text": reviews(200).texts[0], "label": reviews(200).labels})
    pipeline = pipeline_of("gpt2", encoder)
    answers = [answer["label"] for answer in pipeline(list(rows["text"]))]
    found = huaslim.audit(rows, dev=rows, classifier=pipeline, precision="fp32", **options)
    assert found.accuracy == np.mean(answers == rows["label"])
    model, path = huaslim.load_model(small_audit), small_audit.parent / "train.csv"
    found = huaslim.audit(path, dev=path, classifier=model, precision="fp32", **options)
    assert found.accuracy == huaslim.evaluate(model, path).accuracy


def test_windows_reach_the_end_of_a_long_text(small_audit, compute):
    saved = load_saved(str(small_audit / "model"), 12)
    rows = [("the hotel " * 20 + end,) for end in ("good good", "bad dog")] + [("good",)]
    cut, whole = (
        network_under_test(saved.classifier, saved.tokenizer, CLASSES, compute, windows=windows)(
            rows
        )
        for windows in (False, True)
    )
    assert cut[0] == pytest.approx(cut[1])
    assert whole[0] != pytest.approx(whole[1], abs=1e-5)
    assert whole[2] == pytest.approx(cut[2], abs=1e-5)
