"""What a pretrained encoder takes words to mean, before it has seen any label."""

from collections.abc import Sequence

import numpy as np
import torch

from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.models.batch import Batch
from huaslim.models.classifier import load_network
from huaslim.models.compute import Compute
from huaslim.models.inference import batches_by_length
from huaslim.tokens.pretrained import load_config, load_tokenizer
from huaslim.tokens.tokenizer import Tokenizer

_MAX_TOKENS = 16


def embed_phrases(phrases: Sequence[str], encoder: str, compute: Compute) -> Array:
    """Unit vectors [phrases, hidden]: the mean of the last layer over each phrase read alone."""
    network, _ = load_network("AutoModel", encoder, load_config(encoder))
    network.to(compute.device).eval()
    tokenizer = Tokenizer.wrap(load_tokenizer(encoder, _MAX_TOKENS), _MAX_TOKENS)
    blank = [""] * len(phrases)
    tokens = tokenizer.tokenize(Examples(blank, (list(phrases),), blank), [])
    vectors = np.zeros((len(phrases), network.config.hidden_size), dtype=np.float32)
    with torch.no_grad(), compute.running():
        for rows in batches_by_length(tokens.lengths, 2_048):
            batch = Batch.of(tokens, rows, network.config.pad_token_id or 0, compute.device)
            hidden = network(input_ids=batch.ids, attention_mask=batch.mask.long())[0].float()
            summed = (hidden * batch.mask.unsqueeze(-1)).sum(1)
            vectors[rows] = torch.nn.functional.normalize(summed).cpu().numpy()
    return vectors


def input_embeddings(encoder: str) -> Array:
    network, _ = load_network("AutoModel", encoder, load_config(encoder))
    return np.asarray(network.get_input_embeddings().weight.detach().numpy())
