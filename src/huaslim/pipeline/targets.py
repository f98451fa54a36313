"""What the stages have saved, as a method is given it, and the notes on what it makes of that."""

import math
from typing import Any

from huaslim.attention.degree import TokenMass
from huaslim.core.artifacts import read_about
from huaslim.core.files import read_json
from huaslim.data.tasks.catalog import known_bias
from huaslim.methods.bias_left import bias_left
from huaslim.methods.bias_models import linear_bias_of, out_of_fold_bias
from huaslim.methods.method import TrainingInputs, ranked_tokens, teacher_output, token_mass
from huaslim.methods.stacey import StaceySettings, selected_heads
from huaslim.models.recipe import Recipe
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.pipeline.inputs import load_human_attention, load_rankings
from huaslim.pipeline.loading import load_trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import SELECTION, Paths
from huaslim.pipeline.predictions import load_attention, load_bias, load_logits


def load_inputs(params: Parameters, paths: Paths) -> TrainingInputs:
    people = load_human_attention(params, paths)
    tokens, bias = people.tokens, known_bias(paths.task)
    known: dict[tuple[Any, ...], Any] = {
        (teacher_output,): (
            load_logits(paths.logits, tokens.rows, tokens.classes, paths.origin),
            load_attention(paths.attention, tokens, paths.origin).column("attention"),
        ),
        (token_mass, read_about(paths.almi)["source"]): TokenMass.load(
            paths.almi, origin=paths.origin
        ),
        (out_of_fold_bias, bias == "overlap"): load_bias(paths.bias / "train.parquet"),
    }
    known |= {(ranked_tokens, *key): table for key, table in load_rankings(paths).items()}
    given = (people.examples, Tokenizer.load(paths.tokenizer), tokens, load_trainer(params, paths))
    selection = Tokens.load(paths.tokens(SELECTION))
    return TrainingInputs(*given, people, known_bias=bias, known=known, selection=selection)


def load_selected_heads(params: Parameters, paths: Paths) -> dict[tuple[Any, ...], Any]:
    """What the stage `heads` has chosen, as entries of `TrainingInputs.known`."""
    stacey = StaceySettings.read(params)
    return {
        (selected_heads, source, stacey.weight): tuple(read_json(paths.heads(source))["heads"])
        for source in stacey.select
    }


def notes_on(recipe: Recipe, inputs: TrainingInputs) -> dict[str, Any]:
    """For the tables. They lie apart from the recipe, so that they retrain nothing."""
    tokens, edited = inputs.tokens, recipe.inputs
    notes: dict[str, Any] = {"remark": recipe.remark, "heads": recipe.objective.attention_heads}
    if edited and edited.ids.shape == tokens.ids.shape:
        notes["masked"] = float(100 * (edited.ids != tokens.ids)[tokens.in_text].mean())
    if edited is None and recipe.minority is None and recipe.readout is None:
        left = bias_left(recipe, linear_bias_of(inputs, "task"), tokens.labels)
        notes |= {} if math.isnan(left) else {"bias left": round(left, 4)}
    return notes
