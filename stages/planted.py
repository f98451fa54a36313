"""Plant known shortcuts in a task, and score each ranking and method against them."""

from huaslim.commands.benchmarking import benchmark
from huaslim.commands.options import TRAINING
from huaslim.core.files import write_text
from huaslim.data.examples import FIELDS, Examples
from huaslim.report.sheets import as_csv, rows_of
from stages._layout import Cell, planned, run


def main(cell: Cell) -> None:
    settings, train = planned(cell.task, cell.encoder, "training"), cell.examples("train")
    examples = Examples.load(train)
    result = benchmark(
        train,
        dev=cell.examples("dev"),
        text=FIELDS[: len(examples.texts)],
        label="label",
        keep_labels=examples.classes,
        seed=int(cell.seed),
        runs=1,
        **planned("planted"),
        **{name: settings["train"][name] for name in TRAINING},
        **settings["compute"],
    )
    print(result)
    for name, table in (("rankings", result.rankings), ("methods", result.methods)):
        write_text(cell.planted / f"{name}.csv", as_csv(rows_of(table.round(3))))


if __name__ == "__main__":
    run(main)
