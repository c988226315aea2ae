"""Tunes one design's gait for a crude driver, and says what that gained."""

from collections.abc import Iterator
from dataclasses import dataclass

from rcc.analysis.tuning import Comparison, Gain, comparisons, paired_gain
from rcc.basics.errors import InputError
from rcc.competence.tuning import Tuning, TuningProcedure
from rcc.lab.controllers import Controllers
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.written import require_folder_for, write_body_with, written
from rcc.options.commands import Tune
from rcc.report.display import Displayed
from rcc.report.document import Block, Grid, Line, declaration_lines
from rcc.report.gait_files import gait_files
from rcc.report.writing import number, signed
from rcc.values.declarations import Declaration, TrainingDeclaration, TuningDeclaration
from rcc.values.faults import CONTROL_NOISE, DriverFaults

_MEANINGS = {
    "control": f"control: noise of {CONTROL_NOISE:g}",
    "perturbed start": "perturbed start (never tuned for)",
    "other physics": "other physics (never tuned for)",
}


@dataclass(frozen=True, repr=False)
class Tuned(Displayed):
    """What `tune` gives. "Before" is the best gait of the measurement, and "after" the tuned gait."""

    design: str
    params: dict[str, float]
    """Of the tuned gait."""
    unseen_drivers: Gain
    undisturbed: Comparison
    conditions: list[Comparison]
    """Those of `stress`, at its sizes."""
    unstable: int
    """Under how many of the unseen drivers the tuned gait blew up."""
    declaration: Declaration
    files: list[str]

    def blocks(self) -> Iterator[Block]:
        gain, task, family = self.unseen_drivers, self.declaration.environment.task, self.declaration.family_name
        rows = [(f"mean of {gain.drivers} unseen drivers, all faults at once", gain.before, gain.after)]
        rows.append(("one undisturbed run", self.undisturbed.before, self.undisturbed.after))
        rows += [(f"mean, {_MEANINGS.get(c.condition, c.condition)}", c.before, c.after) for c in self.conditions]
        yield Grid(
            f"Design {self.design} on {task}",
            ["return", f"best {family} gait", "tuned gait"],
            [(name, number(before), number(after)) for name, before, after in rows],
        )
        yield Line(
            f"Under the unseen drivers, tuning changes the mean return by {signed(gain.gain)} "
            f"(95% interval {signed(gain.low)} to {signed(gain.high)}). {_advice(gain)}",
            "bold",
        )
        if self.unstable:
            yield Line(f"The simulation blew up under {self.unstable} of those drivers with the tuned gait.", "yellow")
        yield Line("Tuned gait: " + ", ".join(f"{name} = {value:.3f}" for name, value in self.params.items()))
        yield from declaration_lines({self.declaration.id: self.declaration})
        yield from (Line(f"Wrote {name}") for name in self.files)
        if not self.files:
            yield Line("It is stored apart from the design's competence. --out FOLDER writes its files.")


def tune(dispatcher: Dispatcher, design: str, options: Tune) -> Tuned:
    faults, out = DriverFaults.parse(options["faults"]), options["out"]
    # The seed is the tuning's. The measurement that it starts from keeps its own.
    designs = Designs.chosen(dispatcher, {**options, "seed": None})
    designs.procedures.only_family("tune")
    controllers = Controllers.of_design(designs, design, [options["declaration"]] if options["declaration"] else [])
    if other := controllers.wanted(TrainingDeclaration) or controllers.wanted(TuningDeclaration):
        raise InputError(f"{other.id} declares a {other.kind}; give the id of the measurement to start from")
    job = Job(controllers.body, TuningProcedure(controllers.measuring(), faults, options["rollouts"], options["seed"]))
    if out:
        require_folder_for(controllers.body, out)
    tuning: Tuning = dispatcher.result("Tuning", job)
    before, after, files = tuning.before, tuning.after, []
    if out:
        files = written(dispatcher, "export", job.body.id, write_body_with(job.body, gait_files(tuning), out)).files
    return Tuned(
        tuning.body.id,
        after.params,
        paired_gain(before.driven, after.driven),
        Comparison("undisturbed", before.undisturbed, after.undisturbed),
        comparisons(before.stressed, after.stressed),
        after.unstable,
        tuning.declaration,
        files,
    )


def _advice(gain: Gain) -> str:
    if gain.low > 0:
        return "The tuned gait is the better one."
    if gain.high < 0:
        return "Keep the untuned gait, or try more --rollouts."
    return "That is no clear change; more --rollouts may find one."
