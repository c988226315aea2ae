"""Which body to build: the most competent of each search's top reward band, checked and registered."""

from dataclasses import dataclass

from rcc.analysis.screening import Screening, ranked_band
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Dispatcher
from rcc.lab.heading import heading_of
from rcc.lab.publish import Published, publish, thresholds_for
from rcc.lab.register import Registration, register_pick
from rcc.lab.screener import Retrained, Screener
from rcc.options.commands import Screen
from rcc.report.reports import screening_report
from rcc.table import REWARD, SEARCH, competence
from rcc.tracking import registry


@dataclass(frozen=True)
class Screened:
    screening: Screening
    retrained: tuple[Retrained, ...]
    registered: Registration | None

    @property
    def shown_in_detail(self) -> Screening:
        return self.screening


def screen(dispatcher: Dispatcher, options: Screen) -> Published[Screened]:
    designs, retrain, register = Designs.chosen(dispatcher, options), options["retrain"], options["register"]
    thresholds, notes = thresholds_for(designs)
    if register is not None:
        registry.check_model_name(register)
        designs.require_one_task("a registered model")
    screener, everyone = Screener(designs, thresholds), designs.rows.index
    if retrain:
        screener.confirm_picks()
    picks = screener.measure_picks(everyone)
    found, retrained, picked = screener.screening(everyone), screener.retrained(), designs.rows.loc[picks]
    notes += designs.notes + [str(each) for each in retrained]
    if untrained := int((designs.rows.groupby(SEARCH)[REWARD].count() == 0).sum()):
        notes.append(
            f"No design has a task reward in {untrained} of the searches. Once they are measured (`rcc measure`), "
            "`rcc train-best` on this experiment trains the most competent few of each, and those can be screened."
        )
    if picks and not retrain and not retrained:
        notes.append("One training's reward can be luck: check a pick with --retrain before building it.")
    is_judged = picked["task"].map(lambda task: thresholds.bar_fits("retention_floor", task)).astype(bool)
    if still := int((is_judged & (picked[REWARD].abs() < thresholds.retention_floor)).sum()):
        notes.append(f"{still} of the picks have a reward near zero, so their band means little; train for longer.")
    registered = None
    if register is not None:
        columns = [REWARD, *map(competence, designs.procedures.families)]
        designs.require_comparable(picks, *columns)
        failed = {each.design for each in retrained if not each.confirmed}
        registry.mark_unconfirmed(dispatcher.store, register, designs.rows["task"].iloc[0], failed)
        ranked = ranked_band(picked.assign(arm="", seed=0), designs.procedures.families, thresholds)
        registered = Registration(register, None, None, False, "no search has a pick")
        if len(ranked):
            index = ranked.index[0]
            is_confirmed = screener.retrained_reward(index) is not None
            registered = register_pick(designs, register, index, is_confirmed)
        notes.append(str(registered))
    result = Screened(found, retrained, registered)
    report = screening_report(found, f"Screening of {heading_of(designs).name}", notes)
    return publish(designs, "screening", result, notes, report)
