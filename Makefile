PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

# More overrides for the two papers' grids, as in: make huaslim-paper SET="-S 'seeds=[1]'"
SET ?=
TABLE_1 := finetune,prior,reweight,poe,confidence,huaslim,huaslim-literal,auto
TABLE_2 := no-lexical-bias,no-model-bias,no-identification,no-dynamic-temperature,no-attention-layer,no-attention-loss
CONTROLS := shuffled-beta,length-for-gaze,uniform-for-gaze
TABLE_3 := mask-lmi,mask-attention,mask-neural-almi,mask-human-almi,mask-degree,mask-random
STACEY := finetune,stacey-heads,stacey-explanations,stacey-highlights,stacey-layer,stacey-pruthi,stacey-shuffled

.PHONY: run test huaslim-paper stacey-paper

run: .venv/installed
	.venv/bin/dvc repro

test: .venv/installed
	.venv/bin/ruff format --check .
	.venv/bin/ruff check .
	.venv/bin/mypy
	.venv/bin/pytest -n 2 --dist loadfile --no-loadscope-reorder

huaslim-paper: .venv/installed
	.venv/bin/dvc exp run -S 'tasks=[mnli,fever,qqp]' -S 'encoders=[bert-base,roberta-base]' \
		-S 'seeds=[1,2,3,4,5]' -S 'methods=[$(TABLE_1),$(TABLE_2),$(CONTROLS),$(TABLE_3)]' \
		-S student.keep_weights=false $(SET)

stacey-paper: .venv/installed
	.venv/bin/dvc exp run -S 'tasks=[esnli]' -S 'encoders=[bert-base]' \
		-S "seeds=[$$(seq -s , 25)]" -S 'methods=[$(STACEY)]' -S student.keep_weights=false $(SET)

.venv/installed: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[pipeline,dev]'
	touch $@
