"""Which of a design's gaits and policies a command means, where it has them under several declarations."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from rcc.basics.errors import InputError
from rcc.competence.measurement import Measurement, MeasuringProcedure
from rcc.competence.tuning import Tuning, TuningProcedure
from rcc.lab.choosing import BEST, competence_after_choice, recorded_training, row_of
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Job, log
from rcc.policy.training import Training
from rcc.table import REWARD, TRAINED_AFTERWARDS, declaration_column, is_score
from rcc.tracking.results import declarations_of
from rcc.values.declarations import CompetenceDeclaration, Declaration, TrainingDeclaration, TuningDeclaration

D = TypeVar("D", bound=Declaration)


class Controllers:
    """Of one row. Each is that of the declaration whose id is `wanted`, or else that of the design's own search."""

    def __init__(self, designs: Designs, index: int, wanted: Sequence[str] = ()) -> None:
        self._dispatcher, self._designs, self._procedures = designs.dispatcher, designs, designs.procedures
        self._on_its_score = ""
        self.index, self.body = index, designs.body(index)
        self.declarations = self._available()
        """All that the design has on its task, by id. Of those in the store, the newest come first."""
        if unknown := [name for name in wanted if name not in self.declarations]:
            choices = ", ".join(f"{name} ({each.purpose})" for name, each in self.declarations.items())
            raise InputError(f"design {self.body.id} has no declaration {unknown[0]!r}; it has {choices or 'none'}")
        self._wanted = [self.declarations[name] for name in dict.fromkeys(wanted)]
        kinds = [each.kind for each in self._wanted]
        if repeated := [kind for kind in kinds if kinds.count(kind) > 1]:
            raise InputError(f"--declaration names more than one {repeated[0]}; give one of each kind")
        named = {each.family_name for each in self._wanted} - {None}
        if designs.options["family"] and (others := named - set(designs.procedures.families)):
            raise InputError(f"--declaration is of the family {others.pop()}, and --family of another; give one")

    @classmethod
    def of_design(cls, designs: Designs, design: str, wanted: Sequence[str]) -> "Controllers":
        """Where searches trained the design under different declarations, a wanted one also picks the row."""
        among, rows, column = designs, designs.rows, declaration_column(REWARD)
        if column in rows and (is_wanted := rows[column].isin(wanted)).any():
            among = replace(designs, rows=rows[is_wanted].copy())
        chosen = cls(designs, row_of(among, design), wanted)
        chosen._on_its_score = competence_after_choice(among, chosen.index) if design == BEST else ""
        return chosen

    @property
    def is_gait_chosen(self) -> bool:
        """Whether the user said which gait they want."""
        return bool(self._designs.options["family"] or any(each.family_name for each in self._wanted))

    @property
    def is_on_reward_alone(self) -> bool:
        """Whether its search trained it and measured no family, and nobody has asked for a gait since."""
        row = self._designs.rows.loc[self.index]
        has_gait = self.is_gait_chosen or any(each.family_name for each in self.declarations.values())
        return bool(self._procedures.own_training(self.index)) and not (has_gait or row.get(TRAINED_AFTERWARDS))

    def wanted(self, kind: type[D]) -> D | None:
        return next((each for each in self._wanted if isinstance(each, kind)), None)

    def measuring(self) -> MeasuringProcedure:
        """Raises InputError if this installation cannot carry it out, as without the code of a user's family."""
        tuning = self.wanted(TuningDeclaration)
        if declaration := self.wanted(CompetenceDeclaration) or (tuning.start if tuning else None):
            return self._as_declared(declaration)
        return self._procedures.measuring(self.index, self._designs.family)

    def measurement(self) -> Measurement:
        job = Job(self.body, self.measuring())
        if self._on_its_score:
            log.info("%s", self._on_its_score)
        return self._dispatcher.result("Measuring", job)

    def training(self) -> Training | None:
        if declaration := self.wanted(TrainingDeclaration):
            return self._dispatcher.result("Training", Job(self.body, self._procedures.as_declared(declaration)))
        return recorded_training(self._designs, self.index)

    def tuning(self) -> Tuning | None:
        procedure = self.tuning_procedure()
        return self._dispatcher.result("Tuning", Job(self.body, procedure)) if procedure else None

    def tuning_procedure(self) -> TuningProcedure | None:
        """The wanted one, or else the newest. If the user chose a gait, it is the newest that started from that."""
        tunings = [each for each in self.declarations.values() if isinstance(each, TuningDeclaration)]
        if self.is_gait_chosen:
            tunings = [each for each in tunings if each.start == self.measuring().declaration]
        if not (chosen := self.wanted(TuningDeclaration) or next(iter(tunings), None)):
            return None
        procedure = TuningProcedure(self._as_declared(chosen.start), chosen.faults, chosen.rollouts, chosen.seed)
        if procedure.declaration != chosen:
            raise InputError(f"tuning {chosen.id} was made by another release of rcc; run `rcc tune` again")
        return procedure

    def _as_declared(self, declaration: CompetenceDeclaration) -> MeasuringProcedure:
        procedure = self._procedures.as_declared(declaration)
        assert isinstance(procedure, MeasuringProcedure)
        return procedure

    def _available(self) -> dict[str, Declaration]:
        designs, store = self._designs, self._dispatcher.store_if_any()
        found = declarations_of(store, self.body) if store else []
        in_row = (designs.declaration(self.index, column) for column in filter(is_score, designs.rows.columns))
        task = designs.rows.at[self.index, "task"]
        usable = [each for each in (*found, *in_row) if each and each.controller]
        return {each.id: each for each in usable if each.environment.task == task}
