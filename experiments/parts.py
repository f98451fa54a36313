"""Each part of the study, as the arguments of one make command."""

_SMALL, _THREE = "table-1 SMALL=1", "SEEDS=1,2,3"
_FEVER = f"{_SMALL} TASKS=fever {_THREE}"
_NLI = "table-1 TASKS=mnli ENCODERS=nli-minilm"
_ESNLI = "stacey-paper ENCODERS=small"
_EXPLAINED = (
    "-S data.dev_to_train=0.8 -S encoder.small.epochs=2"  # most highlights at hand are in dev
)
_STACEY = "METHODS=finetune,stacey-heads,stacey-layer"

_ONE_EPOCH = "-S data.max_rows=10000 -S data.eval_rows=3000 -S encoder.{}.epochs=1"
_DEFAULT = "finetune,reweight,poe,confidence,huaslim,huaslim-expert,$(TABLE_2)"
_CONTROLS = "lmi-expert,hard-labels,fitted-teacher-bias-beta"
_BERT_EPOCH = _ONE_EPOCH.format("bert-base")
_BERT_METHODS = f"METHODS=finetune,poe,huaslim SET='{_BERT_EPOCH}'"
# A third of the steps, at a rate that makes up for most of that.
_BERT = (
    f"table-1 TASKS=fever SET='{_BERT_EPOCH} -S encoder.bert-base.tasks.fever.learning_rate=5e-5'"
)

PARTS = {
    "fever-bert-base": f"{_BERT} "
    "METHODS=finetune,poe,huaslim,no-dynamic-temperature,no-attention-layer,hard-labels",
    "fever-bert-base-again": f"{_BERT} SEEDS=2,3 METHODS=finetune,poe,huaslim,no-attention-layer",
    "qqp-bert-base": f"table-1 TASKS=qqp {_BERT_METHODS}",
    "qqp-bert-base-again": f"table-1 TASKS=qqp SEEDS=2,3 {_BERT_METHODS}",
    "mnli-bert-base": f"table-1 TASKS=mnli {_BERT_METHODS}",
    "fever-six-layers": "table-1 TASKS=fever ENCODERS=small "
    f"METHODS=finetune,poe,huaslim,no-attention-layer SET='{_ONE_EPOCH.format('small')}'",
    "fever": f"{_FEVER} METHODS='{_DEFAULT},{_CONTROLS}'",
    "fever-sweep": "sweep SMALL=1 TASKS=fever",
    "fever-masks": f"{_FEVER} METHODS='prior,$(TABLE_3)' SET='-S rank.degree=ratio'",
    "fever-auto": f"{_FEVER} METHODS=finetune,poe,auto",
    # Only the top two of six layers train, which halves the hours on a CPU.
    "mnli": f"{_NLI} {_THREE} METHODS=finetune,poe,huaslim "
    "SET='-S data.max_rows=10000 -S data.eval_rows=1500 -S encoder.nli-minilm.frozen_layers=4 "
    "-S distill.teacher_output=probabilities -S rank.degree=ratio'",
    # The encoder as published, on the same rows: one step that is too small to change it.
    "mnli-start": f"{_NLI} METHODS=finetune SET='-S data.max_rows=200 -S data.eval_rows=1500 "
    "-S encoder.nli-minilm.max_steps=1 -S encoder.nli-minilm.learning_rate=1e-12'",
    "esnli": f"{_ESNLI} {_THREE} {_STACEY},stacey-pruthi,stacey-shuffled SET='{_EXPLAINED}'",
    # To select heads would take twelve more trainings, so the first three are supervised.
    "esnli-cpu": f"{_ESNLI} SEEDS=1 {_STACEY},lirex SET='{_EXPLAINED} -S data.max_rows=2000 "
    "-S data.eval_rows=150 -S stacey.heads=[0,1,2]'",
}
