"""The peer for training speed: Transformers' Trainer as its example scripts use it."""

import tempfile
from typing import Any

import transformers

from huaslim.data.examples import Examples


def stock_trainer(
    model: Any, tokenizer: Any, rows: Examples, *, padded: bool, **options: Any
) -> Any:
    """One epoch at batch 32, padded to 128 tokens or else to each batch's longest row."""
    padding = "max_length" if padded else False
    encoded = tokenizer(*rows.texts, truncation=True, max_length=128, padding=padding)
    columns = {**encoded, "label": rows.label_ids().tolist()}
    arguments = transformers.TrainingArguments(
        tempfile.gettempdir(),
        per_device_train_batch_size=32,
        num_train_epochs=1,
        save_strategy="no",
        report_to=[],
        disable_tqdm=True,
        dataloader_pin_memory=False,
        **options,
    )
    trainer = transformers.Trainer(
        model,
        arguments,
        train_dataset=[
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
        processing_class=tokenizer,
    )
    trainer.remove_callback(transformers.PrinterCallback)
    return trainer
