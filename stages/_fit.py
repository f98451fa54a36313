"""Train one model of the grid, and keep what later stages read."""

from huaslim.core.artifacts import matrix_column, write_artifact
from huaslim.core.files import write_json
from huaslim.evaluation.predictions import save_logits
from huaslim.models.inference import attention_by_layer, predict_logits
from huaslim.models.saving import Saved, save_model
from huaslim.tokens.pretrained import load_tokenizer
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Recipe
from stages._layout import Cell
from stages._trainer import stage_trainer


def fit(cell: Cell, tokens: Tokens, recipe: Recipe, *, keep_weights: bool) -> None:
    with stage_trainer(cell, "fit") as trainer:
        model, curve = trainer.train(tokens, recipe, cell.method or "the teacher")
        compute = trainer.compute
        for split in cell.scored_splits:
            rows = Tokens.load(cell.tokens(split), classes=tokens.classes)
            logits = predict_logits(model, rows, compute)
            if compute.is_main:
                save_logits(cell.predictions(split), logits, rows, cell.origin)
        sample = Tokens.load(cell.tokens("dev-sample"))
        attention = {"layers": matrix_column(attention_by_layer(model, sample, compute))}
        if not compute.is_main:
            return
        write_artifact(
            cell.model / "attention.parquet", "attention by layer", attention, rows=sample.rows
        )
        write_json(cell.model / "loss.json", curve)
        if keep_weights:
            tokenizer = load_tokenizer(trainer.settings.model, trainer.settings.max_tokens)
            about = {"method": cell.method or "finetune", "paired": bool(tokens.fields.max())}
            about |= {"encoder": trainer.settings.model, "rows": len(tokens), "seed": trainer.seed}
            save_model(cell.model / "model", Saved(model, tokenizer, about))
