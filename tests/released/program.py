"""The Python of the first release's docs, with each result that they name. The test gives QUICK."""

import huaslim

quick = globals()["QUICK"]


def has(result, names):
    assert all(hasattr(result, name) for name in names.split()), names


has(
    huaslim.inspect("train.csv"),
    "name text_columns label_column examples notes warnings json_lines",
)
audit = huaslim.audit("train.csv", "audit", **quick)
has(audit, "shortcuts folder to_dict status accuracy stressed_accuracy groups probes summary")
has(audit.groups[0], "name family verdict reason features labels drop drop_interval edit")
trained = huaslim.train("train.csv", "model", audit="audit", genuine=["refund"], **quick)
has(trained, "folder summary before after comparison scores")
has(huaslim.check("model", "audit", max_drop=3), "status to_dict")
has(huaslim.evaluate("model", "test.csv"), "name accuracy scores")
has(
    huaslim.benchmark(
        "train.csv", families=["form"], runs=1, reader="none", finder_model=quick["model"]
    ),
    "rankings methods families",
)
model = huaslim.load_model("model")
assert list(model(["a text", "another"])) == model.labels
for rows in (
    huaslim.predict("model", "new.csv"),
    huaslim.clean("new.csv", "audit"),
    huaslim.example(),
):
    has(rows, "columns")
