"""Commands that measure designs and weigh the evidence."""

from pathlib import Path
from typing import Any

import click

from rcc import defaults
from rcc.cli import options
from rcc.errors import InputError


def open_archive(lab: Any, given: dict[str, Any]) -> Any:
    from rcc.experiment.archive import Archive, Overrides, Source

    return Archive(lab, options.take(Source, given), options.take(Overrides, given))


@click.command()
@click.argument("path", type=options.PATH, required=False)
@options.family(f"Families to measure.  [default: {defaults.FAMILY}]")
@options.measurement(inherited=True)
@options.source
@options.site
def measure(path: Path | None, **given: Any) -> None:
    """Measure the competence of bodies in a file or folder.

    They run on --task, by default Walker-v0. Without PATH, measure the experiment's designs.
    """
    from rcc.cli.terminal import conclude, session, show_declarations, show_table
    from rcc.experiment.archive import Overrides, Source
    from rcc.experiment.measure import measure_designs, measure_file

    if path and any(given[name] for name in ("table", "arm", "search")):
        raise InputError("--table, --arm and --search choose designs, and so does PATH; give one or the other")
    overrides = options.take(Overrides, given)
    with session(given) as lab:
        if path:
            profile = measure_file(lab, path, given["task"], overrides)
        else:
            profile = measure_designs(lab, options.take(Source, given), overrides)

    def show() -> None:
        show_table(
            "Restricted-control competence",
            ("design", "family", "score", "restarts", "unstable", "declaration"),
            (
                (
                    *(each["design"], each["declaration"]["family"], f"{each['score']:.3f}"),
                    " ".join(f"{restart['score']:.2f}" for restart in each["restarts"]),
                    *(each["unstable"], each["declaration"]["id"]),
                )
                for each in profile
            ),
        )
        show_declarations({each["declaration"]["id"]: each["declaration"]["summary"] for each in profile})

    conclude(given, lab, {"measurements": profile}, show)


@click.command()
@click.option("--bodies", default=40, help="Bodies for each task, across its range of reward.")
@options.family("The family to validate.")
@options.listing("--compare", defaults.FAMILIES, "Families to compare it with, or none.")
@options.listing("--samplers", defaults.SAMPLERS, "Samplers to compare at equal budget, or none.")
@click.option("--optuna-storage", metavar="URL", help="Also keep the studies here, for optuna-dashboard.")
@options.measurement(inherited=True)
@options.source
@options.report
@options.site
def validate(**given: Any) -> None:
    """Check that the score is invariant, reliable, converged and discriminating."""
    from rcc.cli.terminal import session
    from rcc.experiment import validate as workflow

    with session(given) as lab:
        checks = options.take(workflow.Checks, given)
        done = workflow.validate(open_archive(lab, given), checks, given["thresholds"], given["out"])
    _conclude(given, lab, done, [done.result])


@click.command()
@click.option("--designs", default=8, help="Designs of each search to replay, across its range of reward.")
@click.option("--retrained", default=2, help="Designs of each search to train at other sizes and budgets.")
@options.family("The family whose gaits to stress.")
@options.measurement(inherited=True)
@options.source
@options.report
@options.site
def stress(designs: int, retrained: int, **given: Any) -> None:
    """Test gaits and policies under crude drivers, noise and other physics."""
    from rcc.cli.terminal import session
    from rcc.experiment import stress as workflow

    with session(given) as lab:
        done = workflow.stress(open_archive(lab, given), designs, retrained, given["thresholds"], given["out"])
    _conclude(given, lab, done, [done.result])


@click.command()
@options.family("The family to report on.")
@click.option("--measure/--no-measure", default=True, help="Measure the fresh and held-out scores that bands lack.")
@click.option("--retrain", is_flag=True, help="Retrain paired arms' archives at twice the budget.")
@options.backend
@options.source
@options.report
@options.site
def analyze(measure: bool, retrain: bool, **given: Any) -> None:
    """Write the report: what competence reveals, and how arms compare."""
    from rcc.cli.terminal import session
    from rcc.experiment import analyze as workflow

    with session(given) as lab:
        archive = open_archive(lab, given)
        done = workflow.analyze(
            archive, measure=measure, retrain=retrain, changes=given["thresholds"], out=given["out"]
        )
    _conclude(given, lab, done, [done.result.validity, done.result.findings, done.result.stress], tables=False)


@click.command()
@options.family("Choose by this family, or by worst rank over several.")
@click.option("--retrain", is_flag=True, help="Confirm each pick at twice the budget and a new seed.")
@click.option("--register", metavar="NAME", help="Register the best pick as a version of this MLflow model.")
@options.measurement(inherited=True)
@options.training(inherited=True)
@options.source
@options.report
@options.site
def screen(retrain: bool, register: str | None, **given: Any) -> None:
    """Pick the most competent design in each search's top reward band."""
    from rcc.cli.terminal import session
    from rcc.experiment import screen as workflow

    with session(given) as lab:
        archive = open_archive(lab, given)
        done = workflow.screen(
            archive, retrain=retrain, register=register, changes=given["thresholds"], out=given["out"]
        )
    _conclude(given, lab, done, [done.result.screening])


def _conclude(given: dict[str, Any], lab: Any, done: Any, results: list[Any], tables: bool = True) -> None:
    from rcc.cli.terminal import conclude, say, show_findings

    def show() -> None:
        show_findings(results, done.notes, tables=tables)
        place = given["out"] or "an artifact of this MLflow run (--out writes a copy)"
        say(f"The report, with every table and figure, is {place}.")

    conclude(given, lab, vars(done.result) | {"notes": done.notes, "run_id": done.run_id}, show, done.run_id)
