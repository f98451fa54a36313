PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

# For the papers' grids: make table-1 SMALL=1 DATA=my/copies SEEDS=1,2,3 SET="-S student.jobs=4"
SMALL ?=
DATA ?=
SET ?=
SEEDS ?= 1
TASKS ?= mnli,fever,qqp

TABLE_1 := finetune,prior,reweight,poe,confidence,interpoll,huaslim,huaslim-expert,lmi-expert
TABLE_2 := no-lexical-bias,no-model-bias,no-identification,no-dynamic-temperature,no-attention-layer,no-attention-loss
CAUSES := hard-labels,mild-dose,fitted-teacher,bias-beta,fitted-teacher-bias-beta
MORE := huaslim-literal,focal,jtt,shuffled-beta,length-for-gaze,uniform-for-gaze
TABLE_3 := mask-lmi,mask-attention,mask-neural-almi,mask-human-almi,mask-degree,mask-random
STACEY := finetune,stacey-heads,stacey-explanations,stacey-highlights,stacey-layer,stacey-pruthi,stacey-shuffled,lirex

BOTH := bert-base,roberta-base
ENCODERS ?= $(if $(SMALL),tiny-reranker,bert-base)
GRID = -S 'tasks=[$(TASKS)]' -S 'encoders=[$(ENCODERS)]' -S 'seeds=[$(SEEDS)]' \
	-S 'methods=[$(METHODS)]' \
	$(if $(SMALL),-S data.max_rows=10000 -S data.eval_rows=5000) \
	$(if $(DATA),-S "data.dir='$(shell realpath '$(DATA)')'") $(SET)
NOW := $(shell date +%Y%m%d-%H%M%S)
NAME ?= $@-$(NOW)

.PHONY: install run test table-1 ablations causes sweep huaslim-paper stacey-paper forecast pack tables figure report planted

install: .venv/installed

run: .venv/installed
	.venv/bin/dvc repro

test: .venv/installed
	.venv/bin/ruff format --check .
	.venv/bin/ruff check .
	.venv/bin/mypy
	.venv/bin/pytest -n 2 --dist loadfile --no-loadscope-reorder

table-1: METHODS = $(TABLE_1)
ablations: METHODS = finetune,huaslim,$(TABLE_2)
causes: METHODS = finetune,huaslim,$(CAUSES)
huaslim-paper: METHODS = $(TABLE_1),$(TABLE_2),$(CAUSES),$(MORE),$(TABLE_3)
huaslim-paper: ENCODERS = $(if $(SMALL),tiny-reranker,$(BOTH))
huaslim-paper: SEEDS = 1,2,3,4,5
stacey-paper: METHODS = $(STACEY)
stacey-paper: TASKS = esnli
stacey-paper: SEEDS = $(shell echo $$(seq 25) | tr ' ' ,)

# In a copy, so that params.yaml stays as it is. Finished work is shared through DVC's cache.
table-1 ablations causes huaslim-paper stacey-paper: .venv/installed
	.venv/bin/python -m experiments.grid $(NAME) $(GRID)

sweep: METHODS = finetune,poe
sweep: .venv/installed
	.venv/bin/python -m experiments.sweep $(NAME) $(GRID)

# The hours that params.yaml's grid will take here: make forecast SET="-S 'encoders=[bert-base]'"
forecast: .venv/installed
	@.venv/bin/python -m experiments.forecast $(SET)

report planted: .venv/installed
	@.venv/bin/python -m experiments.$@

# One task's grid for a node with no network: make pack TASK=fever
pack: TASKS = $(TASK)
pack: METHODS = $(TABLE_1),$(TABLE_2)
pack: .venv/installed
	$(if $(TASK),,$(error name a task, as in: make pack TASK=fever))
	.venv/bin/python -m experiments.pack --out $(TASK).pyz -S student.keep_weights=false $(GRID)

tables: .venv/installed
	@.venv/bin/python -m experiments.gather $(FROM)

figure: .venv/installed
	@.venv/bin/python -m experiments.figure $(ROW)

.venv/installed: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[pipeline,dev]'
	touch $@
