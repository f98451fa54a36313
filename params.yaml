# The grid. docs/methods.md explains the methods and their settings.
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
  mirror: null  # download https://HOST/PATH from MIRROR/HOST/PATH
  max_rows: null  # a seeded sample of train
  eval_rows: null  # and of every scored split
  seed: 0
  tune: false  # score only rows carved from training; use it whenever you choose settings
  dev_to_train: 0.0  # move this share of dev into training, where only dev has highlights
  # The layout of your own task, where it is not recognised, as in docs/input.md:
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
    keep_head: false  # true goes on from the model's own classification head
    frozen_layers: 0  # the lowest, with the embeddings, stay as they are
    tasks:  # changes for one task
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
  device: auto  # CUDA, then MPS, then the CPU
  precision: auto  # bf16 where the hardware has it, fp16 on older cards, and otherwise fp32
  accumulation: 1  # splits each batch to save memory; the gradient is the same
  compile: false  # torch.compile, which on a CPU needs a C++ compiler
  speedups: true  # false runs plain Transformers code, with the same result
  length_groups: true  # false draws batches at random, which is slower
  checkpoint_seconds: 60  # a killed run resumes from the last one

gaze:
  readers: 50
  language: en
  seed: 0

human:
  source: gaze  # HuaSLIM's: any of train's --attention, or piece-gaze, length or uniform

finder:
  encoder: intfloat/e5-small-v2  # says what a phrase means
  reader: none  # for human.source=reader, a model such as google/flan-t5-base (1 GB)
  task: null  # the task in words
  language: en
  false_discovery_rate: 0.05
  genuine: []
  spurious: []
  identity: []  # more identity terms

rank:
  finder: degree  # the source of beta: degree (HuaSLIM's) or meaning (the finder)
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
  source: both  # as human.source
  weight: 1.0  # a factor on each published loss weight
  heads: []  # to use in place of selection
  select: []  # sources under which heads are selected once for all seeds

bias:
  model: task  # or overlap, second-text or shallow
  strength: 1.0  # a factor on its log probabilities

expert:
  top: 50

interpoll:
  model: shallow  # the weak model, as bias.model
  ratio: 0.5  # the most of a minority row that is mixed in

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
  of: occurrences  # or types

auto:
  strength: null  # against all the shortcuts, where 1 is fully; with none, auto chooses
  fine_tune: true  # whether it is tried beside the frozen encoder
  balance: true  # of the classes
  tokens: 300000  # the most that the frozen encoder trains on

balance: false  # correct every method for the class prior

student:
  keep_weights: true  # whether a pack's node keeps them; DVC always does
  jobs: 1  # experiments that make runs side by side

report:  # for `make report`
  top: 10  # words listed to review
  examples: true  # whether the report holds texts

planted:  # for `make planted`
  methods: []  # to score; the rest are the flags of huaslim benchmark
  count: 12
  rate: 0.6
  strength: 0.95
