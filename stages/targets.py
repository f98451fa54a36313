"""What each student trains on: HuaSLIM's Eq. 3 and 7, and the baselines' weights and offsets.

It takes seconds. A file that comes out as it was leaves its student as it is.
"""

from huaslim.core.files import file_checksum, write_json
from huaslim.pipeline.orders import needs_an_order, write_order
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.rows import changed_settings, check_names, rows_of_grid
from huaslim.pipeline.targets import load_inputs, load_selected_heads, notes_on
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    inputs, notes = load_inputs(params, paths), {}
    inputs.known |= load_selected_heads(params, paths)
    settings = changed_settings(params, paths.task, paths.encoder)
    for name, row in rows_of_grid(params, paths.task).items():
        about = {
            "reference": row.method.reference,
            "source": row.needs.source,
            "settings": settings,
        }
        if needs_an_order(row, inputs):
            write_order(paths.of(name), row)
        else:
            recipe = row.method.recipe(inputs, row.settings)
            # A plain student is a copy of the teacher, so it must change with that.
            copied = {"teacher": file_checksum(paths.logits)} if recipe.is_plain else {}
            recipe.save(paths.of(name).targets, inputs.tokens, **copied)
            about |= notes_on(recipe, inputs)
        notes[name] = about
    write_json(paths.notes, notes)


if __name__ == "__main__":
    run(main, check_names)
