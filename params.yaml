# The grid. docs/pipeline.md explains every key.
tasks: [demo]
encoders: [tiny]
seeds: [1]
methods:
  # Table 1
  - finetune
  - reweight
  - poe
  - confidence
  - huaslim
  - huaslim-expert  # ours
  # Table 2
  - no-lexical-bias
  - no-model-bias
  - no-identification
  - no-dynamic-temperature
  - no-attention-layer
  - no-attention-loss
variants: {}  # more rows for `methods`, as in  warm: {method: huaslim, distill: {temperature: 2}}

data:
  dir: inputs/download  # or a folder with <task>/train.jsonl and the other splits
  mirror: null
  max_rows: null
  eval_rows: null
  seed: 0
  tune: false
  dev_to_train: 0.0
  # The layout of your own task, where it is not recognised:
  text: []
  label: null
  join: false
  group: null
  source: null
  label_columns: []
  multi_label: false
  one_label: null
  keep_labels: []
  drop_labels: []
  encoding: null
  sheet: null
  header: null
  quotes: null

encoder:
  tiny:
    model: google/bert_uncased_L-2_H-128_A-2
    epochs: 2
    learning_rate: 0.0002
    batch_size: 32
    max_tokens: 128
    warmup: 0.1
    weight_decay: 0.01
    max_steps: null
    keep_head: false
    frozen_layers: 0
    tasks:
      # Its rule is an exclusive or. With fewer epochs or a higher rate, some seeds never learn it.
      demo: {epochs: 6, learning_rate: 0.0005}
  minilm:
    model: sentence-transformers/all-MiniLM-L6-v2
    epochs: 1
    learning_rate: 0.0001
    batch_size: 32
    max_tokens: 128
    warmup: 0.1
    weight_decay: 0.01
    max_steps: null
    keep_head: false
    frozen_layers: 0
  small:
    model: cross-encoder/ms-marco-MiniLM-L6-v2
    epochs: 3
    learning_rate: 0.0001
    batch_size: 32
    max_tokens: 128
    warmup: 0.1
    weight_decay: 0.01
    max_steps: null
    keep_head: false
    frozen_layers: 0
  tiny-reranker:
    model: cross-encoder/ms-marco-TinyBERT-L2-v2
    epochs: 3
    learning_rate: 0.0003
    batch_size: 32
    max_tokens: 128
    warmup: 0.1
    weight_decay: 0.01
    max_steps: null
    keep_head: false
    frozen_layers: 0
  nli-minilm:
    model: cross-encoder/nli-MiniLM2-L6-H768
    epochs: 1
    learning_rate: 0.00002
    batch_size: 32
    max_tokens: 128
    warmup: 0.1
    weight_decay: 0.01
    max_steps: null
    keep_head: true
    frozen_layers: 0
  bert-base:
    model: google-bert/bert-base-uncased
    epochs: 3
    learning_rate: 0.00005
    batch_size: 32
    max_tokens: 128
    warmup: 0.1
    weight_decay: 0.01
    max_steps: null
    keep_head: false
    frozen_layers: 0
    tasks:
      fever: {learning_rate: 0.00002}
      esnli: {epochs: 2, learning_rate: 0.00001, batch_size: 8}
  roberta-base:
    model: FacebookAI/roberta-base
    epochs: 3
    learning_rate: 0.00002
    batch_size: 32
    max_tokens: 128
    warmup: 0.1
    weight_decay: 0.01
    max_steps: null
    keep_head: false
    frozen_layers: 0

launcher: python  # or, say, torchrun --nproc_per_node 4
compute:
  device: auto
  precision: auto
  accumulation: 1
  compile: false
  speedups: true
  length_groups: true
  checkpoint_seconds: 60

gaze:
  readers: 50
  language: en
  seed: 0

human:
  source: gaze

finder:
  encoder: intfloat/e5-small-v2
  reader: none  # for human.source=reader, a model such as google/flan-t5-base (1 GB)
  task: null
  language: en
  false_discovery_rate: 0.05
  genuine: []
  spurious: []
  identity: []

rank:
  finder: degree
  association: almi
  against_human: true
  degree: difference
  candidates: 100
  min_count: 5
  min_z: 3.0
  top: 50  # N
  by_label: true

distill:
  teacher: trained
  teacher_output: logits
  temperature: 1.0
  lambda: 0.8
  beta: degree
  attention_layer: true
  layer_start: first-token
  layer_pooler: false
  attention_weight: 1.0

stacey:
  source: both
  weight: 1.0
  heads: []
  select: []  # sources under which heads are selected once for all seeds

bias:
  model: task
  strength: 1.0

expert:
  top: 50

interpoll:
  model: shallow
  ratio: 0.5

focal:
  gamma: 2.0

jtt:
  epochs: 1
  weight: 6

lirex:
  generator: distilbert/distilgpt2
  epochs: 1
  learning_rate: 0.0001
  batch_size: 8

mask:
  share: 0.05
  of: occurrences

auto:
  strength: null
  fine_tune: true
  balance: true
  tokens: 300000

balance: false

student:
  keep_weights: true
  jobs: 1

report:  # for `make report`
  top: 10
  examples: true

planted:  # for `make planted`
  methods: []
  count: 12
  rate: 0.6
  strength: 0.95
