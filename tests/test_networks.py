"""Any Transformers classifier answers as it does in Transformers."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from toys import reviews

import huaslim
from huaslim.models.saving import load_saved
from huaslim.predictors.networks import NetworkPredictor
from huaslim.predictors.pipelines import PipelinePredictor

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
def test_decoders_and_others_give_their_own_probabilities(architecture, encoder, tmp_path):
    pipeline, texts = (
        pipeline_of(architecture, encoder),
        ["good", "a bad hotel", "we saw a dog", "bad"],
    )
    expected = [
        {a["label"]: a["score"] for a in pipeline(text, top_k=None)}["positive"] for text in texts
    ]
    pipeline.save_pretrained(tmp_path)
    for model in (pipeline, tmp_path):
        found = huaslim.predict(model, texts)["probability_positive"]
        assert list(found) == pytest.approx(expected, abs=1e-4)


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
    model = NetworkPredictor("model", saved.classifier, saved.tokenizer, compute)
    cut, whole = (each.matched([])(rows) for each in (model, model.reading_windows()))
    assert cut[0] == pytest.approx(cut[1])
    assert whole[0] != pytest.approx(whole[1], abs=1e-5)
    assert whole[2] == pytest.approx(cut[2], abs=1e-5)


def classifier_of(encoder, labels=CLASSES, **config):
    torch.manual_seed(0)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(
        encoder(), id2label=dict(enumerate(labels)), **config
    )
    return network, transformers.AutoTokenizer.from_pretrained(encoder())


def test_a_pipeline_is_called_with_its_own_code_and_left_as_it_was(encoder):
    class Shouting(transformers.TextClassificationPipeline):
        def preprocess(self, inputs, **options):
            return super().preprocess(f"{inputs} dog dog", **options)

    network, tokenizer = classifier_of(encoder)
    pipeline = Shouting(
        model=network, tokenizer=tokenizer, task="text-classification", device="cpu"
    )
    expected = {each["label"]: each["score"] for each in pipeline("good", top_k=None)}
    network.train()
    found = huaslim.predict(pipeline, ["good"])
    assert found["probability_positive"][0] == pytest.approx(expected["positive"], abs=1e-5)
    assert network.training


def test_a_pipeline_can_read_to_the_end_of_a_long_text(encoder):
    rows = [("the hotel " * 20 + end,) for end in ("good good", "bad dog")]
    cut, whole = (
        PipelinePredictor("model", classifier_of(encoder)[0], None, 12, windows).matched(CLASSES)
        for windows in (False, True)
    )
    first, second = cut(rows)
    assert first == pytest.approx(second)
    first, second = whole(rows)
    assert first != pytest.approx(second, abs=1e-5)


def test_a_lora_classifier_answers_as_it_does_for_its_owner(encoder, tmp_path):
    import peft

    network, tokenizer = classifier_of(encoder)
    network.save_pretrained(tmp_path / "base")
    tokenizer.save_pretrained(tmp_path / "base")
    base = type(network).from_pretrained(str(tmp_path / "base"))
    own = {"task_type": "SEQ_CLS", "target_modules": ["query"], "init_lora_weights": False}
    model = peft.get_peft_model(base, peft.LoraConfig(**own)).eval()
    model.save_pretrained(tmp_path / "adapter")
    batch = tokenizer(["a good hotel"], return_tensors="pt")
    expected, plain = (
        each(**batch).logits.softmax(1)[0, 1].item() for each in (model, network.eval())
    )
    assert expected != pytest.approx(plain, abs=1e-4)
    for given in (model, tmp_path / "adapter"):
        found = huaslim.predict(given, ["a good hotel"])["probability_positive"][0]
        assert found == pytest.approx(expected, abs=1e-5)


def test_weights_that_neither_an_adapter_nor_its_base_has_are_refused(encoder, tmp_path):
    import peft

    network, tokenizer = classifier_of(encoder)
    transformers.BertForMaskedLM(network.config).save_pretrained(tmp_path / "base")
    tokenizer.save_pretrained(tmp_path / "base")
    base = type(network).from_pretrained(str(tmp_path / "base"))
    for name, kept in (("without", None), ("with", ["pooler"])):
        config = peft.LoraConfig(
            task_type="SEQ_CLS", target_modules=["query"], modules_to_save=kept
        )
        peft.get_peft_model(deepcopy(base), config).save_pretrained(tmp_path / name)
    with pytest.raises(huaslim.HuaslimError, match=r"pooler.*would be random"):
        huaslim.predict(tmp_path / "without", ["a good hotel"])
    expected = base.eval()(**tokenizer(["a good hotel"], return_tensors="pt")).logits.softmax(1)
    found = huaslim.predict(tmp_path / "with", ["a good hotel"])["probability_positive"][0]
    assert found == pytest.approx(expected[0, 1].item(), abs=1e-5)


def test_a_multi_label_network_keeps_each_labels_own_probability(encoder, tmp_path):
    network, tokenizer = classifier_of(encoder, "abc", problem_type="multi_label_classification")
    expected = (
        network.eval()(**tokenizer(["good"], return_tensors="pt")).logits.sigmoid()[0].tolist()
    )
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    for given in (network, tmp_path):
        found = huaslim.predict(given, ["good"])
        assert list(found.filter(like="probability_").iloc[0]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "line"), [("model.joblib", "joblib.load"), ("few/model_head.pkl", "SetFitModel")]
)
def test_a_pickle_gets_the_lines_that_wrap_it(name, line, saved, tmp_path):
    saved(b"\x80\x04.", name)
    with pytest.raises(huaslim.HuaslimError, match=f"(?s)my_model:model.*{line}"):
        huaslim.predict(tmp_path / name.split("/")[0], ["good"])
