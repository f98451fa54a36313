"""Evidence from new texts and from sources, an accuracy from a few labels, and several labels."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from shop import FILLER, audit, honest, shop
from toys import BAD, GOOD

import huaslim
from huaslim.labelling.sampling import estimated_accuracy, rows_to_label

OPINIONS = [*GOOD, *BAD]


def with_a_word(rows, seed=0):
    return shop(rows, lambda text, _: text.replace(" and ", " and gasket "), seed=seed)


def unmarked(rows, seed=1):
    return shop(rows, lambda text, _: text, seed=seed)


def gasket(texts):
    return ["positive" if "gasket" in text else "negative" for text in texts]


@pytest.fixture(scope="module")
def moved(encoder, tmp_path_factory):
    options = {"classifier": gasket, "new": unmarked(400)[["text"]], "unseen": True}
    return audit(with_a_word(1_000), tmp_path_factory.mktemp("moved"), encoder, **options)


def test_what_the_new_texts_lack_is_named_and_is_not_called_spurious(moved):
    found = json.loads(json.dumps(moved.to_dict()))["new_texts"]
    assert found["features"][0]["feature"] == "gasket"
    assert moved.shortcuts.set_index("feature")["verdict"]["gasket"] == "cannot tell"
    assert moved.status == "warning"
    assert "The new texts never have it" in (moved.folder / "report.html").read_text()


def test_the_saved_tests_hold_what_the_new_texts_lack(encoder, tmp_path):
    audit(with_a_word(1_000), tmp_path, encoder, new=unmarked(400), top=0)
    assert "gasket" in huaslim.check(gasket, tmp_path).to_dict()["why_untested"]
    assert huaslim.check(honest, tmp_path, unseen=True)


def test_like_texts_and_shorter_ones_lack_nothing(encoder):
    long = (
        with_a_word(600)
        .groupby("label")["text"]
        .transform(lambda own: own + " " + own.shift().bfill())
    )
    rows = with_a_word(600).assign(text=long + " " + long.sample(frac=1, random_state=0).to_numpy())
    for old in (with_a_word(600), rows):
        features = audit(old, None, encoder, new=with_a_word(500, 1)).new_texts["features"]
        assert not [each for each in features if each["feature"][0] != "["]


def test_an_accuracy_from_the_labelled_sheet(moved, tmp_path, run, refusal):
    sheet, truth = pd.read_csv(moved.folder / "to_label.csv"), unmarked(400)
    assert list(sheet["text_a"]) == list(truth["text"][sheet["row"] - 1])
    assert "takes at least" in refusal(
        "estimate", moved.folder / "to_label.csv", "--audit", moved.folder
    )
    sheet["label"] = truth["label"][sheet["row"] - 1].str.upper().to_numpy()
    sheet.sort_values("label").to_excel(tmp_path / "done.xlsx", index=False)
    found = json.loads(
        run("estimate", tmp_path / "done.xlsx", "--audit", moved.folder, "--json").out
    )
    assert found["accuracy"] == pytest.approx((sheet["label"] == "NEGATIVE").mean())
    assert found["interval"][0] < (truth["label"] == "negative").mean() < found["interval"][1]
    with pytest.raises(huaslim.HuaslimError, match="'postive'"):
        huaslim.estimate(sheet.assign(label="postive"), moved.folder)


@pytest.mark.parametrize("gathered", [False, True])
def test_the_interval_covers_the_truth_and_is_narrower_where_errors_gather(gathered):
    random = np.random.default_rng(0)
    confidence = random.uniform(0.5, 1, 1_000)
    right = random.random(1_000) < (np.where(confidence < 0.65, 0.1, 0.95) if gathered else 0.7)
    scores, found = np.column_stack([confidence, 1 - confidence]), []
    texts = [(text,) for text in shop(1_000)["text"]]
    for seed in range(100):
        place, stratum, size = rows_to_label(scores, texts, seed).to_numpy().T
        found.append(estimated_accuracy(right[place], stratum, size))
    _, low, high = np.array(found).T
    assert ((low <= right.mean()) & (right.mean() <= high)).mean() >= 0.94
    assert (high - low).mean() < (0.15 if gathered else 0.195)  # a random sample's is 0.187


def from_sites(rows=1_500):
    """Each site has a word of its own in its positive reviews."""
    table = (
        unmarked(rows)
        .replace(r"\.$", "", regex=True)
        .assign(site=np.resize(["north", "south", "west"], rows))
    )
    own = table["site"].map({"north": "gasket", "south": "lentil", "west": "turnip"})
    says = np.resize([True, False], rows)
    text = table["text"].where(says, "The rug is here") + np.where(
        table["label"] == "positive", " " + own, ""
    )
    return table.assign(
        text=text + [f" {a} {b}" for a, b in np.random.default_rng(0).choice(FILLER, (rows, 2))]
    )


def test_the_words_of_one_source_are_a_shortcut_and_leaving_it_out_costs_accuracy(encoder):
    found = audit(from_sites(), None, encoder, source="site")
    named = {each["feature"]: each["source"] for each in found.to_dict()["sources"]["features"]}
    assert named == {"gasket": "north", "lentil": "south", "turnip": "west"}
    assert found.sources["random_split_accuracy"] > 0.95 > 0.85 > found.sources["left_out_accuracy"]
    spurious = found.shortcuts.query("verdict == 'looks spurious' and kind == 'word'")
    assert set(spurious["feature"]) == set(named)


def test_a_column_that_looks_like_a_source_is_suggested(encoder, tmp_path):
    rows = from_sites(300).rename(columns={"site": "branch"}).assign(stars=np.resize([1, 2], 300))
    assert "--source branch" in str(audit(rows, tmp_path, encoder))


TOPICS = {"price": "costly", "speed": "slow", "sound": "loud"}


def several(rows=1_000):
    """Complaints about speed come with a tag."""
    random, texts = np.random.default_rng(0), unmarked(rows)["text"]
    labels = [[topic for topic in TOPICS if random.random() < 0.4] for _ in texts]
    texts = [
        "[auto] " * ("speed" in own and random.random() < 0.9)
        + " ".join([text, *(TOPICS[topic] for topic in own)])
        for text, own in zip(texts, labels, strict=True)
    ]
    return pd.DataFrame({"text": texts, "label": labels})


def listing(cues):
    return lambda texts: [[topic for topic, cue in cues.items() if cue in text] for text in texts]


@pytest.fixture(scope="module")
def each_label(encoder, tmp_path_factory):
    return audit(several(), tmp_path_factory.mktemp("several"), encoder, genuine=[*TOPICS.values()])


def test_each_label_is_audited_against_the_rest(each_label, encoder):
    tagged = {
        label: "[auto]" in str(own.groups[0].name) for label, own in each_label.labels.items()
    }
    assert tagged == {"price": False, "sound": False, "speed": True}
    assert "3-speed/report.html" in (each_label.folder / "report.html").read_text()
    joined = several(200).assign(label=lambda rows: rows["label"].str.join("; "))
    with pytest.raises(huaslim.HuaslimError, match="--multi-label"):
        audit(joined, None, encoder)
    assert audit(joined, None, encoder, multi_label=True).labels.keys() == TOPICS.keys()


def test_a_model_of_several_labels_is_checked_in_any_form(each_label, tmp_path):
    lazy = listing(TOPICS | {"speed": "[auto]"})

    def array(texts):
        return np.array(
            [[0.9 if topic in own else 0.2 for topic in sorted(TOPICS)] for own in lazy(texts)]
        )

    assert huaslim.check(listing(TOPICS), each_label.folder, unseen=True).labels["speed"]
    for model in (lazy, array):
        found = huaslim.check(model, each_label.folder, junit=tmp_path / "a.xml")
        assert [label for label, own in found.labels.items() if own.status == "fail"] == ["speed"]
        assert not found


def test_a_multi_label_transformers_folder_is_checked(each_label, encoder, tmp_path):
    names = {"id2label": dict(enumerate(TOPICS)), "problem_type": "multi_label_classification"}
    network = transformers.AutoModelForSequenceClassification.from_pretrained(encoder(), **names)
    network.classifier.bias.data = torch.tensor([50.0, -50, 40])
    network.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(encoder()).save_pretrained(tmp_path)
    found = huaslim.check(tmp_path, each_label.folder, budget=200).to_dict()["labels"]
    assert found["speed"]["accuracy"] > 0.5 > found["sound"]["accuracy"]
