import dataclasses
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from rcc.analysis.findings import analyze
from rcc.analysis.results import to_json
from rcc.analysis.screening import screen
from rcc.analysis.stress import summarize_stress
from rcc.analysis.thresholds import Thresholds
from rcc.analysis.validity import validate
from rcc.report.reports import sections_of
from tests import planted

THRESHOLDS = Thresholds()
SPOILERS = {
    "empty": lambda table: table.iloc[:0],
    "one row": lambda table: table.iloc[:1],
    "one arm": lambda table: table[table["arm"] == "nsga2"],
    "no rewards": lambda table: table.assign(task_reward=np.nan),
    "an arm without rewards": lambda table: table.assign(
        task_reward=table["task_reward"].where(table["arm"] == "reward")
    ),
    "zero rewards": lambda table: table.assign(task_reward=0.0),
    "infinite scores": lambda table: table.assign(**{"competence.C2": np.inf}),
    "no scores": lambda table: table.drop(columns=table.filter(like="competence").columns),
    "half the scores": lambda table: table.assign(**{"competence.C2": table["competence.C2"][::2]}),
    "no generations": lambda table: table.assign(generation=np.nan),
    "identical arms": lambda table: table.assign(design=np.arange(len(table)) % 12),
}


def summary_of(rows):
    return summarize_stress(rows, {}, Thresholds())


def validity_of(restarts, relabelled):
    return validate(restarts, relabelled, {}, family="C2", sampler="random", budget=16, thresholds=THRESHOLDS)


def verdicts(result):
    return [verdict for section in sections_of(result) for verdict in section.verdicts]


def text_of(table):
    return pd.DataFrame(table.rows, columns=table.columns).to_string(index=False)


def words(result):
    sections = sections_of(result)
    tables = [text_of(table) for section in sections for table in section.tables]
    notes = [note for section in sections for note in section.notes]
    return "\n".join([*(verdict.text for verdict in verdicts(result)), *tables, *notes])


def assert_claims_nothing(result):
    json.dumps(dataclasses.asdict(result), allow_nan=False)
    json.dumps(to_json(result), allow_nan=False)
    assert not re.search(r"\b(nan|inf|None|NotComputable)\b", words(result))
    assert verdicts(result)
    assert all(verdict.mark != "passed" for verdict in verdicts(result))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_a_degenerate_design_table_gives_reasons_and_never_nan_or_a_pass(spoil):
    table = spoil(planted.designs(seeds=1, size=12))
    assert_claims_nothing(analyze(planted.table(table), family="C2", thresholds=THRESHOLDS))
    assert_claims_nothing(screen(planted.table(table), families=["C2", "ID"], thresholds=THRESHOLDS))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("count", [0, 1, 20])
def test_a_tiny_study_gives_reasons_and_never_nan_or_a_pass(count):
    assert_claims_nothing(validity_of(planted.restarts(count=2)[:count], planted.invariance()[:0]))
    assert_claims_nothing(summary_of(planted.stress(seeds=1)[:count]))
    assert_claims_nothing(summary_of(planted.stress(seeds=1)[:count].assign(value=np.nan)))


def test_the_papers_design_experiment_fails_both_endpoints_in_words():
    findings = analyze(planted.table(planted.table_one()), family="C2", thresholds=THRESHOLDS)
    wins, reward = (verdict.text for verdict in verdicts(findings) if verdict.mark == "failed")
    assert all(phrase in wins for phrase in ("3 of 5", "bar of 4", "2 bands empty", "+0.72"))
    assert "on log ratios, t(4) = -0.95" in reward
    assert "here -10.8%, is better than a loss of 5% (one-sided t-test, t(4) = -0.86" in words(findings)
    assert "At seeds 1 and 3, 'nsga2' had not reached the band" in words(findings)
    assert "declares none" in words(findings)
    assert "not re-measured" not in words(findings)


def test_declarations_stand_beside_the_numbers_and_tables_fit_a_terminal():
    findings = analyze(planted.table(planted.declared(planted.designs())), family="C2", thresholds=THRESHOLDS)
    validity = validity_of(planted.restarts(), planted.invariance())
    assert "not re-measured" in words(findings)
    assert sections_of(findings)[0].declarations == {
        "t0": f"{planted.training(0)} (and 4 more at other seeds)",
        "m-C2": str(planted.measurement("C2")),
    }
    assert [verdict.mark for verdict in verdicts(validity) if verdict.mark != "none"] == ["passed"] * 5
    for result in (findings, validity, summary_of(planted.stress())):
        for section in sections_of(result):
            assert section.declarations
            for table in section.tables:
                assert len(text_of(table).splitlines()[0]) + len(table.columns) <= 110
                if any("†" in name for name in table.columns):
                    assert any(note.startswith("† Design-level") for note in section.notes)


def test_screening_says_plainly_when_the_band_holds_one_design():
    table = planted.table_two()
    assert "in 1 it holds one design" in words(screen(planted.table(table), families=["C2"], thresholds=THRESHOLDS))
    (alone,) = verdicts(screen(planted.table(table[:1]), families=["C2"], thresholds=THRESHOLDS))
    assert alone.text.endswith("the band holds one design, alone, so there is nothing to choose.")


def test_an_unstable_pick_is_called_so():
    table = planted.table_two()
    assert "unstable" not in words(screen(planted.table(table), families=["C2"], thresholds=THRESHOLDS))
    table.loc[table["design"] == "large1-pick", "unstable_best.task_reward"] = 1
    table.loc[table["design"] == "large2-top", "unstable_best.C2"] = 2
    said = words(screen(planted.table(table), families=["C2"], thresholds=THRESHOLDS))
    assert "the pick, large1-pick, is unstable. The simulation blew up in the rollouts behind its task_reward" in said
    assert "the highest-reward design, large2-top, is unstable" in said


def test_stress_counts_the_designs_that_went_unstable():
    rows = planted.stress(seeds=1)
    assert "unstable" not in words(summary_of(rows))
    rows["unstable"] = 3 * (rows["condition"].isin(["latency", "x2"]) & (rows["arm"] == "nsga2"))
    said = words(summary_of(rows))
    assert "the simulation went unstable for 6 of 12 designs (driver: latency)" in said
    assert "the simulation went unstable for 6 of 12 designs (budget: \N{MULTIPLICATION SIGN} 2)" in said


def test_a_task_on_another_scale_gets_no_verdict_from_a_walkers_bar():
    validity = validity_of(planted.restarts(task="Jumper-v0"), planted.invariance())
    (section,) = (each for each in sections_of(validity) if each.title == "Discrimination")
    assert [verdict.mark for verdict in section.verdicts] == ["none"]
    assert "no verdict, as the competence_floor of 0.5 suits a walker's returns" in section.verdicts[0].text
    assert "read the shares with care" not in words(summary_of(planted.stress(seeds=1)))
    said = words(summary_of(planted.stress(seeds=1).assign(task="Jumper-v0")))
    assert "On Jumper-v0, read the shares with care" in said
    assert "the retention_floor of 0.5 suits a walker's returns" in said


def test_an_interval_under_95_percent_says_so():
    table = planted.table(planted.table_two().query("task == 'DownStepper-v0'"))
    assert "+1.36 [+0.65, +2.23] (a 94% interval)" in words(screen(table, families=["C2"], thresholds=THRESHOLDS))


def test_a_commands_result_and_pictures_of_robots_do_not_load_matplotlib():
    light = "rcc.report.display, rcc.report.writing, rcc.report.pictures.robots"
    code = f"import sys, {light}; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_screening_gives_the_cost_of_the_picks_that_changed_and_counts_as_its_note_says():
    rows = []
    for task, seed, cost in [("A", 0, 0.061), ("A", 1, 0.016), ("B", 0, None), ("B", 1, None), ("C", 0, None)]:
        where = {"task": task, "seed": seed}
        rows.append(planted.row("top", 9.0, C2=2.0, C3=2.0, **where))
        rows.append(planted.row("next", 9.0 - (cost or 0.1), C2=3.0 if cost else 1.0, C3=3.0, **where))
    table = pd.DataFrame(rows).assign(selection="reward")
    said = words(screen(planted.table(table), families=["C2"], thresholds=THRESHOLDS))
    assert "changes which body to build in 2 of 5 searches. Those changes cost 0.061 and 0.016 in reward." in said
    assert re.search(r"held-out C3 is \+0\.40 \[\S+ \S+\] over 5 searches, .* ahead in 2 of 2 changes", said)
    assert "lineage" not in said
    twins = pd.concat([table, table[:2].assign(arm="twin")])
    said = words(screen(planted.table(twins), families=["C2"], thresholds=THRESHOLDS))
    assert "over 5 lineages" in said
    assert "Searches on one task and at one seed that share a body are one lineage" in said


def test_screening_without_rewards_says_that_there_is_no_band():
    table = planted.designs(seeds=1, size=8, arms=("competence",)).assign(task_reward=np.nan)
    assert "no design has a task reward" in words(screen(planted.table(table), families=["C2"], thresholds=THRESHOLDS))


@pytest.mark.parametrize(("tasks", "named"), [("A", "A"), ("AB", "A and B"), ("ABCDEF", "A, B, C and 3 more tasks")])
def test_tasks_that_lack_the_same_thing_share_one_sentence(tasks, named):
    table = pd.concat([planted.designs(seeds=1, size=12, task=task) for task in tasks])
    said = [verdict.text for verdict in verdicts(analyze(planted.table(table), family="C2", thresholds=THRESHOLDS))]
    (geometry,) = (text for text in said if "prediction from geometry" in text)
    assert geometry.startswith(f"{named}: prediction from geometry is not computable")
    seeds = [text for text in said if "number of seeds for the best C2 competence" in text]
    assert len(set(seeds)) == len(seeds)
    assert any(text.startswith(f"{named}: ") and "in the search" in text for text in seeds)
    assert any("in the band" in text for text in seeds)
