"""Runs a whole study, or says what it would cost."""

from pathlib import Path

from rcc.lab.dispatcher import Dispatcher, log
from rcc.lab.own_tasks import is_task_file
from rcc.lab.searching.estimate import Estimate, estimate
from rcc.lab.searching.starting import run_searches
from rcc.lab.searching.study_file import read_study
from rcc.lab.searching.summaries import Searches
from rcc.options import commands
from rcc.tracking.studies import register_study, registrations, thresholds_of


def study(dispatcher: Dispatcher, file: Path, options: commands.Study) -> Searches | Estimate:
    study = read_study(file, options["generations"], dispatcher.tasks, options["total_steps"])
    at_once = options["searches_at_once"]
    if options["dry_run"]:
        return estimate(study.name, study.plans, dispatcher.site.workers, at_once)
    store = dispatcher.open_store(fallback=study.name)
    files = {
        text: plan.environment.declaration.task_code
        for plan in study.plans
        for text, task in study.tasks.items()
        if is_task_file(text) and plan.settings["task"] == task
    }
    searches = {plan.identity().id for plan in study.plans}
    register_study(store, study.name, study.content, study.thresholds, searches, files)
    first, *changes = thresholds_of(registrations(store))[1]
    log.info("%s", first)
    for change in changes:
        log.warning("%s", change)
    return run_searches(dispatcher, study.plans, at_once)
