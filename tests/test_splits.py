from collections import Counter

import numpy as np
import pytest
from toys import demo, labelled

from huaslim import HuaslimError
from huaslim.data.checks import data_warnings
from huaslim.data.splits import hold_out, related_groups


def sentences(count):
    words = np.random.default_rng(0).integers(5_000, size=(count, 10))
    return [" ".join(f"w{word}" for word in row) for row in words]


def test_parts_and_near_copies_stay_with_their_sentence():
    whole = sentences(40)
    parts = [" ".join(text.split()[2:6]) for text in whole]
    edited = [text.upper() + " !" for text in whole]
    groups = related_groups(labelled(whole + parts + edited)).reshape(3, -1)
    assert (groups == groups[0]).all()
    assert len(set(groups[0])) == 40


def test_the_split_is_stratified_seeded_and_keeps_groups_whole():
    labels = ["rare" if row % 10 == 0 else "common" for row in range(1_000)]
    examples = labelled(sentences(1_000), labels, group=[f"g{row % 251}" for row in range(1_000)])
    rest, held = hold_out(examples, 0.2, seed=1)
    assert not set(rest.extras["group"]) & set(held.extras["group"])
    assert Counter(held.labels) == {
        "common": pytest.approx(180, abs=4),
        "rare": pytest.approx(20, abs=2),
    }
    assert (
        held.ids == hold_out(examples, 0.2, seed=1)[1].ids != hold_out(examples, 0.2, seed=2)[1].ids
    )


def test_templated_text_can_still_be_split():
    assert len(hold_out(demo()["dev"], 0.2, 0)[1]) == pytest.approx(200, abs=10)


def test_one_group_cannot_be_split():
    with pytest.raises(HuaslimError, match="--dev"):
        hold_out(labelled(sentences(50), group=["same"] * 50), 0.2, 0)


def test_text_shared_by_train_and_dev_is_reported():
    warnings = data_warnings(labelled(["A text", "other"]), labelled(["a  TEXT", "new"]))
    assert warnings[0].startswith("1 of 2 held-out rows")


def test_one_templated_cluster_does_not_loosen_the_rest():
    whole = sentences(100)
    templated = [
        f"your order has been sent to the usual address today number {n}" for n in range(150)
    ]
    groups = related_groups(labelled(whole + [f"{text} again" for text in whole] + templated))
    assert (groups[:100] == groups[100:200]).all()
    assert len(set(groups[200:])) == 150
