"""A design that was deleted, made again and then restored has several runs. An archive holds it once, and whole."""

from collections.abc import Iterator, Sequence

from rcc.io.experiment_archive import ArchivedRun
from rcc.table import declaration_column, detail_columns, is_score
from rcc.tracking.run import Files, declared_ids, ids_with_files
from rcc.tracking.schema import DECLARATION, WITHOUT_FILES

_BODY_PARAMS = ("design", "task", "body", "cuts")


def joined(twins: Sequence[tuple[ArchivedRun, Files]]) -> Iterator[tuple[ArchivedRun, Files]]:
    """The newest run, which comes first, with the scores that it lacks and the others have, as in the design table.

    An older run with a result that finds no room there is kept too, as a measurement.
    """
    (newest, files), *older = twins
    for run, its_files in older:
        if newest.status != "FAILED":
            _add_scores(newest, files, run, its_files)
        if declared_ids(run.tags) - declared_ids(newest.tags):
            params = {name: text for name, text in run.params.items() if name in _BODY_PARAMS}
            yield run.model_copy(update={"kind": "measurement", "params": params}), its_files
    yield newest, files


def _add_scores(run: ArchivedRun, files: Files, older: ArchivedRun, its_files: Files) -> None:
    ours, had_files = {name: value for name, value, _ in run.metrics}, ids_with_files(run.tags)
    for column, value, _ in older.metrics:
        name = older.tags.get(declaration_column(column), "")
        if not (is_score(column) and name in declared_ids(older.tags)):
            continue
        if column not in ours:
            cells = {column, *detail_columns(column).values(), DECLARATION + name}
            run.metrics += [point for point in older.metrics if point[0] in cells]
            run.tags |= {tag: text for tag, text in older.tags.items() if tag in cells}
        elif (ours[column], run.tags.get(declaration_column(column))) != (value, name):
            continue
        if name in ids_with_files(older.tags) - had_files:
            files |= {path: content for path, content in its_files.items() if name in path}
            had_files.add(name)
    run.files = list(files)
    run.tags.pop(WITHOUT_FILES, None)
    if without := declared_ids(run.tags) - had_files:
        run.tags[WITHOUT_FILES] = " ".join(sorted(without))
