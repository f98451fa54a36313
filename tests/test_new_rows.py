"""Real rows decide: labelled new rows, and sources."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import transformers
from shop import TAG, audit, honest, shop, tag_only
from sklearn.linear_model import Ridge
from toys import BAD, GOOD

import huaslim
from huaslim.audits.saved import load_audits
from huaslim.data.intervals import accuracy_of
from huaslim.data.scores import balanced_accuracy
from huaslim.debiasing.frozen_head import fit_readout, scores_of
from huaslim.debiasing.new_rows import BaseHead, _fit, learn
from huaslim.debiasing.removal import Heads

SIZE = 12


def drawn(random, rows, direction, classes=2):
    labels = random.integers(classes, size=rows)
    return random.normal(size=(rows, SIZE)) + np.outer(labels, direction), labels


def start_for(random, new, classes=2):
    old, labels = drawn(random, 200, 2 * np.eye(SIZE)[0], classes)
    nothing = np.zeros((SIZE, SIZE))
    return BaseHead(old, labels, nothing, fit_readout(old, labels, nothing, 1, True), old, new, new)


def test_the_head_is_a_ridge_regression_and_its_left_out_answers_are_exact():
    random = np.random.default_rng(0)
    new, labels = drawn(random, 40, np.ones(SIZE))[0], np.arange(40) % 2
    start = start_for(random, new)
    fit = _fit(start, 60, labels, np.arange(40), 2)
    shift = np.mean([new[labels == y].mean(0) - start.means[y] for y in (0, 1)], 0)
    points = np.vstack([new, start.old, start.old + shift]) / start.scale
    each = 1 / np.bincount(start.labels)[start.labels] / 2
    weights = np.concatenate([np.ones(40), 45 * each, 15 * each])
    targets = np.eye(2)[np.concatenate([labels, start.labels, start.labels])]
    alone = Ridge(1).fit(points[40:240], targets[40:240], 200 * each).coef_.T
    prior = points @ alone / 4
    for rows, found in (
        (slice(None), scores_of(fit.readout, new)[0]),
        (slice(1, None), fit.logits[0]),
    ):
        ridge = Ridge(1).fit(points[rows], (targets - prior)[rows], weights[rows])
        assert found == pytest.approx(ridge.predict(points[:1])[0] + prior[0])


def accuracy(learned, vectors, labels):
    return balanced_accuracy(scores_of(learned.readout, vectors).argmax(1) == labels, labels)


def test_the_old_texts_are_kept_unless_the_new_ones_contradict_them():
    random, (first, second, third) = np.random.default_rng(0), 2 * np.eye(SIZE)[:3]
    old, scores = drawn(random, 2_000, first), {}
    for name, direction, shift in (
        ("moved", (first + second) / 2, first + 3 * third),
        ("reversed", -first, 0),
    ):
        (new, labels), (later, gold) = (drawn(random, rows, direction) for rows in (100, 2_000))
        learned = learn({(): start_for(random, new + shift)}, labels, np.arange(100), 2)
        scores[name] = accuracy(learned, *old), accuracy(learned, later + shift, gold)
    assert min(scores["moved"]) > 0.68
    assert scores["reversed"][1] > 0.75


def test_a_tie_goes_to_the_candidate_that_does_without_the_most():
    random = np.random.default_rng(0)
    new, labels = drawn(random, 100, 2 * np.eye(SIZE)[0])
    start = start_for(random, new)
    blind = replace(start, penalty=1e4 * np.diag(np.arange(SIZE) == 0), readout=0 * start.readout)
    starts = {(): start, ("a",): start, ("a", "b"): start, ("a", "b", "evidence"): blind}
    assert learn(starts, labels, np.arange(100), 2).candidate.removed == ("a", "b")


@pytest.mark.parametrize("signal", [0, 1.5])
def test_the_interval_covers_although_the_model_was_chosen_on_the_same_rows(signal, monkeypatch):
    monkeypatch.setattr(
        "huaslim.debiasing.new_rows.calibration_factor", lambda *_: 4.0
    )  # for speed
    random, direction, said, truths = np.random.default_rng(0), signal * np.eye(SIZE)[1], [], []
    for _ in range(60):
        (new, labels), (later, gold) = (drawn(random, rows, direction) for rows in (100, 2_000))
        starts = {(str(number),): start_for(random, new) for number in range(3)}
        learned = learn(starts, labels, np.arange(100), 2)
        said.append(accuracy_of(learned.probabilities.argmax(1) == labels, labels))
        truths.append(balanced_accuracy(scores_of(learned.readout, later).argmax(1) == gold, gold))
    value, low, high = np.array(said).T
    assert ((low <= truths) & (truths <= high)).mean() >= 0.9
    assert (value - truths).mean() < 0.015
    assert np.mean(truths) > (0.65 if signal else 0.45)


def test_a_label_that_the_new_rows_lack_is_still_answered():
    random, direction = np.random.default_rng(0), 2 * np.eye(SIZE)[0]
    new, labels = drawn(random, 100, direction)
    learned = learn({(): start_for(random, new, 3)}, labels, np.arange(100), 3)
    later, gold = drawn(random, 900, direction, 3)
    assert (scores_of(learned.readout, later).argmax(1) == 2)[gold == 2].mean() > 0.6


def test_accuracy_has_clopper_and_pearsons_interval():
    assert accuracy_of(np.arange(10) < 8) == pytest.approx((0.8, 0.4439, 0.9748), abs=1e-4)
    assert accuracy_of(np.arange(10) < 8, np.arange(10) < 6).value == pytest.approx(0.75)


def reversed_tag(rows, seed):
    table = shop(rows, lambda text, _: text, seed=seed)
    return table.assign(
        text=table["text"].where(table["label"] == "positive", f"{TAG} " + table["text"])
    )


def of(result, model, on, column="balanced_accuracy"):
    return result.scores.set_index(["model", "on"])[column][model, on]


def test_it_learns_from_the_labelled_rows_and_a_new_label_becomes_a_class(frozen, tmp_path):
    def later(rows, seed):
        table = reversed_tag(rows, seed)
        table.loc[::4] = [[f"dog dog {text[-30:]} dog", "pets"] for text in table["text"][::4]]
        return table

    new, test = later(250, 1), later(200, 2)
    new.loc[100:, "label"] = None
    result = huaslim.train(shop(400), tmp_path / "M", new=new, test=[test], **frozen)
    own, control = (of(result, name, "the DataFrame") for name in ("the new model", "the control"))
    assert own > control + 0.4
    assert "by cross-validation on 100 labelled rows" in result.summary[0]
    assert "Another hundred labels" in str(result)
    shares = of(result, "the new model", "the DataFrame", "predicted_shares")
    assert shares["pets"] == pytest.approx(0.25, abs=0.05)
    assert of(result, "the new model", "the DataFrame", "auc") > 0.8
    pipeline = transformers.pipeline("text-classification", str(result.folder))
    assert pipeline(test["text"][0])[0]["label"] == "pets"
    sheet = pd.read_csv(result.report / "to_label.csv")
    assert (len(sheet), sheet["row"].min() > 100) == (100, True)
    with pytest.raises(huaslim.HuaslimError, match=r"no row that is new.*learned by"):
        huaslim.check(result.folder, test=new, min_accuracy=50)
    both = huaslim.check(result.folder, test=pd.concat([new, test]), min_accuracy=50)
    assert both.to_dict()["test"]["rows"] == test["text"].nunique()


def test_a_fine_tuned_model_of_pairs_learns_from_them_too(encoder, tmp_path):
    def pairs(table):
        return pd.DataFrame(
            {"premise": "We saw it.", "hypothesis": table["text"], "label": table["label"]}
        )

    options = {
        "model": encoder(),
        "finder_model": encoder(),
        "top": 0,
        "epochs": 2,
        "learning_rate": 0.005,
    }
    new, test = (pairs(reversed_tag(100, seed)) for seed in (1, 2))
    huaslim.train(pairs(shop(300)), tmp_path, method="finetune", new=new, **options)
    assert huaslim.evaluate(tmp_path, test).accuracy > 0.8


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"positive": "1", "negative": "0"}, "same names"),
        ({"positive": None}, "at least 30"),
        ({"positive": "negative"}, "at least 5 have another label"),
    ],
)
def test_unusable_labels_are_refused(labels, cause, frozen, tmp_path):
    with pytest.raises(huaslim.HuaslimError, match=cause):
        huaslim.train(shop(200), tmp_path, new=shop(40, seed=1).replace(labels), **frozen)


def with_sites(tagged_in):
    table = shop(600).assign(site=np.resize(["north", "south", "west"], 600))
    elsewhere = ~table["site"].isin(tagged_in)
    table.loc[elsewhere, "text"] = reversed_tag(600, 0)["text"][elsewhere]
    return table


def listed(result):
    return {group.list for group in result.groups if "Confirmed" in group.name}


def test_a_shortcut_that_holds_in_every_source_raises_no_alarm_and_stays(encoder, frozen, tmp_path):
    rows = with_sites(["north", "south", "west"])
    found = audit(rows, tmp_path / "A", encoder, classifier=tag_only, source="site", unseen=True)
    assert (found.status, listed(found)) == ("warning", {"to review"})
    assert "holds in every source" in found.summary[1]
    assert all(each["accuracy"] > 0.8 and each["held_out_rows"] for each in found.sources["each"])
    assert huaslim.check(tag_only, found.folder, unseen=True).status == "untested"
    assert huaslim.clean(rows, found.folder)["text"].equals(rows["text"])
    trained = huaslim.train(rows, tmp_path / "M", audit=found.folder, **frozen)
    assert trained.summary[0].startswith("No better model was found")
    named = audit(rows.rename(columns={"site": "source"}), None, encoder)
    assert listed(named) == {"to review"}


def test_one_that_fails_in_a_source_or_in_the_new_rows_stays_a_shortcut(encoder):
    assert listed(audit(with_sites(["north", "south"]), None, encoder, source="site")) == {
        "shortcuts"
    }
    rows = with_sites(["north", "south", "west"])
    assert listed(audit(rows, None, encoder, source="site", new=reversed_tag(100, 1))) == {
        "shortcuts"
    }
    assert listed(audit(rows, None, encoder, new=shop(100, seed=1))) == {"to review"}
    assert listed(audit(rows, None, encoder, new=list(shop(100, seed=1)["text"]))) == {"shortcuts"}


def test_what_only_the_new_texts_have_is_named(encoder):
    new = shop(200, seed=1)
    new["text"] += " See http://shop.example voucher"
    found = audit(shop(300), None, encoder, classifier=honest, new=new).new_texts
    names = {each["feature"] for each in found["only_in_new"]}
    assert {"voucher", "[links]"} <= names
    assert not names & {*GOOD, *BAD}
    assert (found["accuracy"], found["scored_rows"]) == (1, 200)


def test_the_findings_are_printed_before_a_model_is_trained(encoder, capsys):
    audit(shop(200), None, encoder, model=encoder(), epochs=1, top=0)
    said = capsys.readouterr().err
    assert said.index("Shortcuts in the data: 'Starts with") < said.index("Encoder:")


def test_a_labels_own_name_is_evidence(encoder, tmp_path):
    def biography(random, label):
        own = {
            "positive": ["ward", "nurse", "(nurse practitioner) here"],
            "negative": ["court", "trial", "brief"],
        }
        words = shop(1, lambda text, _: text, seed=random.integers(10**6))["text"][0].split()[5:]
        return " ".join([*words[:3], random.choice(own[label]), *words[3:]])

    def sound(texts):
        return ["nurse" if "nurse" in text or "ward" in text else "lawyer" for text in texts]

    rows = shop(1_000, lambda text, _: text, text=biography).replace(
        {"positive": "nurse", "negative": "lawyer"}
    )
    found = audit(rows, tmp_path, encoder, classifier=sound, genuine=["ward"], unseen=True)
    assert [group.name for group in found.groups if group.list == "shortcuts"] == []
    assert "needs a mark<" not in (tmp_path / "report.html").read_text()


def test_a_sheet_that_nobody_filled_in_is_said_to_be_so(frozen, tmp_path, capsys):
    blank = shop(100, lambda text, _: f"{text} later").assign(label="")
    huaslim.train(shop(400), tmp_path / "M", new=blank, **frozen)
    assert "no row of --new has a label" in capsys.readouterr().err


@pytest.mark.parametrize("new", [None, reversed_tag(100, 1)])
def test_without_an_audit_the_saved_model_learns_from_every_row(
    new, encoder, frozen, tmp_path, monkeypatch
):
    rows, fitted, fit = shop(400), [], Heads.readout
    monkeypatch.setattr(
        Heads, "readout", lambda *own: fitted.append(len(own[1].labels)) or fit(*own)
    )
    huaslim.train(rows, tmp_path / "split", new=new, **frozen)
    assert (fitted[0], fitted[-1]) == (320, 400)
    audit(rows, tmp_path / "A", encoder)
    huaslim.train(rows, tmp_path / "part", audit=tmp_path / "A", new=new, **frozen)
    assert fitted[-1] == 320
    checksum = load_audits(tmp_path / "A")[0].rows
    assert [
        huaslim.load_model(tmp_path / name)._predictor.was_trained_on(checksum)
        for name in ("split", "part")
    ] == [False, True]
    with pytest.raises(huaslim.HuaslimError, match="no row that is new"):
        huaslim.check(tmp_path / "split", test=rows, min_accuracy=50)
