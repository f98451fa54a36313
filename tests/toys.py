"""Toy encoders and tokenizers, built on the spot so that tests need no download."""

import zlib
from functools import cache

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from huaslim.data.examples import Examples
from huaslim.data.tasks.synthetic import demo_splits

ARCHITECTURES = {
    "bert": "wordpiece",
    "distilbert": "wordpiece",
    "roberta": "bpe",
    "modernbert": "bpe",
    "xlm-roberta": "unigram",
    "deberta-v2": "unigram",
    "electra": "wordpiece",
    "albert": "unigram",
    "mpnet": "wordpiece",
}
# Not in BERT's order, so that a hard-coded id would fail.
SPECIAL = {
    "unk_token": "<unk>",
    "sep_token": "<sep>",
    "pad_token": "<pad>",
    "mask_token": "<mask>",
    "cls_token": "<cls>",
}
GOOD, BAD = ("good", "great", "lovely", "superb"), ("bad", "awful", "poor", "dreadful")
LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789.,*'"


@cache
def demo():
    return demo_splits(0)


@cache
def _words():
    texts = [text.lower() for field in demo()["train"].sample(500, 0).texts for text in field]
    words = {word.strip(".") for text in texts for word in text.split()}
    return sorted(words | {*GOOD, *BAD, "dog", "tuesday"})


def toy_tokenizer(kind, types=False):
    special = list(SPECIAL.values())

    def numbered(pieces):
        return {piece: place for place, piece in enumerate(dict.fromkeys(special + pieces))}

    if kind == "wordpiece":
        pieces = [*LETTERS, *(f"##{letter}" for letter in LETTERS), *_words()]
        backend = Tokenizer(models.WordPiece(numbered(pieces), unk_token="<unk>"))
        backend.normalizer = normalizers.BertNormalizer()
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif kind == "bpe":
        merges = [("Ġ", "d"), ("Ġd", "o"), ("Ġdo", "g"), ("t", "h"), ("th", "e")]
        pieces = sorted(pre_tokenizers.ByteLevel.alphabet()) + ["".join(pair) for pair in merges]
        backend = Tokenizer(models.BPE(numbered(pieces), merges))
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        backend.decoder = decoders.ByteLevel()
    else:
        pieces = ["▁", *LETTERS, *(f"▁{word}" for word in _words())]
        backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in numbered(pieces)], unk_id=0))
        backend.normalizer = normalizers.Lowercase()
        backend.pre_tokenizer = pre_tokenizers.Metaspace()
        backend.decoder = decoders.Metaspace()
    backend.post_processor = processors.TemplateProcessing(
        single="<cls> $A <sep>",
        pair="<cls> $A <sep> $B:1 <sep>:1"
        if kind == "wordpiece"
        else "<cls> $A <sep> <sep> $B <sep>",
        special_tokens=[(name, special.index(name)) for name in ("<cls>", "<sep>")],
    )
    inputs = ["input_ids", "attention_mask"] + ["token_type_ids"] * types
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, model_input_names=inputs, **SPECIAL
    )


def save_toy_encoder(folder, architecture, dropout=0.1):
    tokenizer = toy_tokenizer(
        ARCHITECTURES[architecture], types=architecture in ("bert", "electra")
    )
    options = {
        "hidden_size": 32,
        "intermediate_size": 48,
        "hidden_dropout_prob": dropout,
        "attention_probs_dropout_prob": dropout,
    }
    if architecture == "distilbert":
        options = {"dim": 32, "hidden_dim": 48, "dropout": dropout, "attention_dropout": dropout}
        options["seq_classif_dropout"] = dropout
    if architecture in ("electra", "albert"):
        options["embedding_size"] = 16
    if architecture == "modernbert":
        options |= {"bos_token_id": 4, "cls_token_id": 4, "eos_token_id": 1, "sep_token_id": 1}
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=160,
        pad_token_id=tokenizer.pad_token_id,
        initializer_range=0.15,
        **options,
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def reviews(count, seed=0):
    """Generated single texts whose label follows one word, nine times in ten."""
    random = np.random.default_rng(seed)
    filler = [
        "the",
        "hotel",
        "market",
        "garden",
        "in",
        "was",
        "this",
        "year",
        "we",
        "saw",
        "a",
        "that",
        "guide",
        "to",
        "its",
        "people",
    ]
    sides, follows = random.integers(2, size=count), random.random(count) < 0.9
    texts = [
        " ".join(random.permutation([*random.choice(filler, 7), random.choice((GOOD, BAD)[side])]))
        for side in sides
    ]
    labels = np.where((sides == 0) == follows, "positive", "negative").tolist()
    return Examples([str(row) for row in range(count)], (texts,), labels)


def embed(phrases):
    """Stands in for an encoder that knows good words from bad ones, and nothing else."""
    vectors = np.stack(
        [np.random.default_rng(zlib.crc32(each.encode())).normal(size=400) for each in phrases]
    )
    vectors[:, 0] = [30 * ((each in GOOD) - (each in BAD)) for each in phrases]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def labelled(texts, labels=None, **extras):
    fields = (texts,) if isinstance(texts[0], str) else tuple(map(list, zip(*texts, strict=True)))
    return Examples(
        [str(row) for row in range(len(texts))], fields, labels or ["a"] * len(texts), extras
    )
