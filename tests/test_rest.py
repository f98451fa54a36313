"""No false all-clear: a model that reads what is not a word never passes, and that is named."""

import re

import numpy as np
import pandas as pd
import pytest
from shop import audit, honest, sentence

import huaslim
from huaslim.findings.families.fields import fields
from huaslim.findings.families.rest import Skeleton, reformed
from huaslim.findings.groups import REST

CHARACTERS = "0123456789" * 3 + "#$%&*+/<=>@^_|~;:§°¤†•→✓★☺🙂QXZ"
CHARACTERS += "\u00a0\u2009\u200b\u00ad\t"


def planted(plant, rows=700, seed=0):
    """`plant(text, on, random)` edits every text. `on` goes with the label nine times in ten."""
    random = np.random.default_rng(seed)
    labels = random.choice(["positive", "negative"], rows)
    texts = [
        plant(sentence(random, label), (label == "positive") == (random.random() < 0.9), random)
        for label in labels
    ]
    return pd.DataFrame({"text": texts, "label": labels})


def reads(pattern):
    return lambda texts: ["positive" if re.search(pattern, text) else "negative" for text in texts]


def listed(found):
    return [group.name for group in found.groups if group.list == "shortcuts"]


def test_a_text_keeps_its_words_and_takes_all_else_by_hand():
    own, donor = map(Skeleton.of, ("Ref A-17: the lamp isn't good!", " ok,  SO it was 4/5 :)\n"))
    assert own.words == ["Ref", "the", "lamp", "isn't", "good"]
    assert reformed(own, donor) == " ref,  THE lamp isn't good 4/5 :)\n"
    paid, other = map(Skeleton.of, ("we paid 12 for it at home", "so far I have paid 700 twice"))
    assert reformed(paid, other, anchored=True).lower() == "we paid 700 for it at home"
    assert reformed(*map(Skeleton.of, ("房间很好", "太差了3次。"))) == "房间3很好。"


@pytest.mark.parametrize("seed", range(16))
def test_a_model_that_reads_a_random_form_is_never_clear(seed, encoder, tmp_path):
    random = np.random.default_rng(seed)
    form = "".join(random.choice(list(CHARACTERS), random.integers(1, 5)))
    place, rate, space = (
        random.choice([0, 1, 4, -1, None]),
        random.uniform(0.2, 1),
        random.choice(["", " "]),
    )

    def plant(text, on, random):
        words = text.split(" ")
        at = {None: random.integers(len(words)), -1: len(words)}.get(place, place)
        marked = " ".join(words[:at]) + space + form + space + " ".join(words[at:])
        return marked if on and random.random() < rate else text

    def overruled(texts):
        return [
            "positive" if form in text else own
            for text, own in zip(texts, honest(texts), strict=True)
        ]

    model = overruled if seed % 2 else reads(re.escape(form))
    assert (
        audit(planted(plant, 500), tmp_path, encoder, classifier=model, unseen=True).status
        != "clear"
    )
    assert huaslim.check(model, tmp_path, unseen=True).status != "pass"


def letters(random, count):
    return "".join(random.choice(list("bcdfghjklmnpqrstvwxz"), count))


FORMS = {
    "The code at the start": (
        lambda t, on, r: f"{'INC' if on else 'REQ'}{r.integers(10**6, 10**7)} {t}",
        r"INC\d",
    ),
    "The date at the start": (
        lambda t, on, r: f"{2019 + 4 * on + r.integers(2)}-0{r.integers(1, 10)}-11 {t}",
        "202[34]-",
    ),
    'The number after "paid"': (
        lambda t, on, r: t.replace(" and ", f" and paid {r.integers(100, 500) + 400 * on} ", 1),
        "paid [5-9]",
    ),
    "A no-break space": (lambda t, on, _: t.replace(" ", "\u00a0", int(on)), "\u00a0"),
    "A line break at the end": (lambda t, on, _: t + "\n" * on, r"\n\Z"),
}


@pytest.mark.parametrize("name", FORMS)
def test_what_the_model_reads_is_named_and_cleaned(name, encoder, tmp_path):
    rows, model = planted(FORMS[name][0]), reads(FORMS[name][1])
    found = audit(rows, tmp_path, encoder, classifier=model, unseen=True)
    assert (found.status, found.summary[0].split(". ")[0]) == (
        "alarm",
        f"ALARM: The model leans on a shortcut: {name}",
    )
    assert huaslim.check(model, tmp_path, unseen=True).status == "fail"
    cleaned = huaslim.clean(rows, tmp_path)["text"]
    assert set(model(cleaned)) == {"negative"}
    assert honest(cleaned) == honest(rows["text"])


def test_a_sound_model_passes_and_a_genuine_mark_spares_only_what_it_names(encoder, tmp_path):
    def plant(text, on, random):
        return FORMS["The code at the start"][0](text, on, random) + " ~" * (
            on and random.random() < 0.1
        )

    found = audit(
        planted(plant, 1_200), tmp_path / "audit", encoder, classifier=honest, unseen=True
    )
    assert found.status == "clear"
    (marks := tmp_path / "marks.json").write_text('{"genuine": ["The code at the start"]}')
    statuses = [
        huaslim.check(reads(pattern), tmp_path / "audit", unseen=True, marks=own).status
        for pattern, own in ((r"INC\d", None), (r"INC\d", marks), (r"^(?!.*~)(?=.*REQ)", marks))
    ]
    assert statuses[:2] == ["fail", "pass"]
    assert statuses[2] != "pass"


def test_what_cannot_be_narrowed_is_one_item_that_takes_a_mark(encoder, tmp_path):
    rows = planted(
        lambda text, on, random: text.replace(" is ", f" {'zq'[on]}{letters(random, 7)} is ")
    )
    model = reads(r"\bq[^aeiou\W]{7}")
    found = audit(rows, tmp_path / "audit", encoder, classifier=model, unseen=True)
    assert found.status == "alarm"
    assert REST in [group.name for group in found.groups if group.list]
    (marks := tmp_path / "marks.json").write_text(f'{{"spurious": ["{REST}"]}}')
    assert (
        huaslim.clean(rows, tmp_path / "audit", marks=marks)["text"].str.fullmatch("[a-z ]+").all()
    )


STAFF = "Abara Bexley Corin Dacre Eller Fenn Garro Hale Ibsen Joss Kemp Lorne "
STAFF += "Marlo Noor Orr Pell Quill Rusk Sable Tarn"
COLOURS = "red blue green amber pink brown grey gold silver purple orange "
COLOURS += "yellow cream navy olive lime plum rose sand sky"


@pytest.mark.parametrize(
    ("name", "words", "plant"),
    [
        ("Names", STAFF, lambda text, word: text.replace(" and ", f" and {word} ", 1)),
        ("The last word", COLOURS, lambda text, word: f"{text[:-1]} {word}"),
    ],
)
def test_words_that_share_the_load_are_swapped_together(name, words, plant, encoder, tmp_path):
    words = words.split()
    rows = planted(lambda text, on, random: plant(text, random.choice(words[on::2])), 1_000)
    model = reads(rf"\b({'|'.join(words[1::2])})\b")
    found = audit(rows, tmp_path / "audit", encoder, classifier=model, unseen=True)
    assert found.status in ("warning", "alarm")
    assert found.to_dict()["cost"]["drop"] > 0.3
    assert re.search(f"(?i){'|'.join(words[1::2])}|{name}", found.summary[0])
    (marks := tmp_path / "marks.json").write_text(
        f'{{"spurious": ["{name}"], "genuine": ["{words[0].lower()}"]}}'
    )
    left = huaslim.clean(rows, tmp_path / "audit", marks=marks)["text"]
    assert [word for word in words if left.str.contains(rf"\b{word}\b").any()] == words[:1]


def test_a_regular_expression_is_a_shortcut(encoder, tmp_path):
    rows, entry = planted(FORMS["The code at the start"][0]), r"re:(INC|REQ)\d{1,9}"
    found = audit(rows, tmp_path, encoder, classifier=reads("INC"), unseen=True, spurious=[entry])
    assert entry in listed(found)
    assert next(group for group in found.groups if group.name == entry).drop > 0.5
    assert not huaslim.clean(rows, tmp_path)["text"].str.contains(r"\d").any()
    with pytest.raises(huaslim.HuaslimError, match="no regular expression"):
        audit(rows, None, encoder, spurious=["re:(INC"])


@pytest.mark.parametrize(
    "field",
    ["\n### How often?\n\n{}\n\n### Steps\n\nopen it", "\n- Seen how often: {}", " Frequency: {}."],
)
def test_a_forms_field_goes_with_its_answer(field, encoder, tmp_path):
    rows = planted(lambda text, on, _: text + field.format(("Sometimes", "Every time")[on]))
    assert "Form fields" in listed(audit(rows, tmp_path, encoder))
    cleaned = huaslim.clean(rows, tmp_path)["text"]
    assert not cleaned.str.contains("Sometimes|Every|often|Frequency").any()
    assert honest(cleaned) == honest(rows["text"])


@pytest.mark.parametrize(
    "line", ["RT @user: {}", "ann@example.org writes:\n{}", "Subject: Re: why?\n{}", "My view: {}"]
)
def test_a_persons_line_and_the_message_itself_are_no_fields(line):
    texts = planted(lambda text, *_: line.format(text) + "\nbye", 100)["text"]
    assert not list(fields(list(texts)))


def test_a_model_that_may_have_seen_the_rows_does_not_pass_on_them(encoder, tmp_path):
    rows = planted(lambda text, *_: text, 1_200)
    audit(rows, tmp_path / "split", encoder)
    audit(rows, tmp_path / "dev", encoder, dev=planted(lambda text, *_: text, 300, seed=1))
    unsure = huaslim.check(honest, tmp_path / "split")
    assert (unsure.status, "--dev" in str(unsure), "--unseen" in str(unsure)) == (
        "untested",
        True,
        True,
    )
    assert huaslim.check(honest, tmp_path / "split", unseen=True)
    assert huaslim.check(honest, tmp_path / "dev")


@pytest.mark.parametrize("new", [0, 20])
def test_training_rows_that_are_given_as_dev_pass_no_model(new, encoder, tmp_path):
    rows = planted(lambda text, *_: text, 600)
    dev = pd.concat([rows, planted(lambda text, *_: text, 300, seed=1)[:new]])
    assert audit(rows, tmp_path / "a", encoder, dev=dev, classifier=honest).status == "untested"
    assert huaslim.check(honest, tmp_path / "a").status == "untested"
