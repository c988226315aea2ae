"""A point that sinks into the floor is thrown out. EvoGym pays for the flight, and rcc's scores do not."""

import gymnasium
import numpy as np
import pytest

import rcc
import rcc.envs
from rcc.tasks import stock
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import best_candidate, play_scripts, record
from rcc.tasks.vector import Episodes

# From philippbogdan/evogym-jumper-loophole.
STICK = rcc.Body.from_text("00000/00300/00100/00000/00000")
LAUNCH = np.array([[1.6]] * 15 + [[0.9]] * 10 + [[1.1]] * 475)


class Hurry(rcc.Task):
    """Every step costs 1, so that any early end pays."""

    world = Environment("Jumper-v0").definition.world
    start = (32, 1)

    def reward(self, before, now, actions):
        return np.full(len(now), -1.0)


def scored(task, backend="auto", **options):
    batch = Environment(task, backend=backend, **options).open_scored(STICK, [0])
    return record(batch, lambda step, _: LAUNCH[step : step + 1])


def test_simulate_gives_evogyms_number_and_says_that_it_breached():
    rollout = rcc.simulate(STICK, "Jumper-v0", LAUNCH)
    assert (rollout.total_reward, rollout.steps, rollout.breached) == (378.52087474018344, 500, True)
    assert rcc.simulate(STICK, "Jumper-v0", LAUNCH[:15]).breached is False


def test_every_environment_gives_evogyms_number_and_says_so_until_the_episode_ends():
    single = gymnasium.make("rcc/Jumper-v0", body=STICK)
    vector = gymnasium.make_vec("rcc/Jumper-v0", 2, body=STICK)
    baselines = rcc.envs.make_sb3_vec_env("Jumper-v0", STICK, 2)
    for env in (single, vector, baselines):
        env.reset()
    totals, flags = np.zeros(3), []
    for action in LAUNCH:
        pair = np.array([action, [1.0]])
        one, two, three = single.step(action), vector.step(pair), baselines.step(pair)
        totals += one[1], two[1][0], three[1][0]
        flags.append([one[4]["breached"], two[4]["breached"][0], three[3][0]["breached"]])
        assert not (two[4]["breached"][1] or three[3][1]["breached"])
    assert totals.tolist() == [378.52087474018344] * 3
    assert flags == [[False] * 3] * 21 + [[True] * 3] * 479
    single.reset()
    assert single.step([1.0])[4] == {"breached": False}


@pytest.mark.parametrize("task", ["Jumper-v0", "Climber-v0", Hurry()], ids=str)
def test_a_scored_breach_ends_the_episode_and_earns_less_than_lying_still(task):
    rollout, still = scored(task), rcc.simulate(STICK, task, np.ones((500, 1)))
    assert rollout.breached and rollout.steps < 30
    assert rollout.total_reward <= still.total_reward - 3 + 1e-9
    assert scored(task, allow_breaches=True).total_reward == rcc.simulate(STICK, task, LAUNCH).total_reward


def test_a_breach_leaves_the_other_rollouts_of_its_batch_alone():
    honest = np.tile([[1.0], [1.2]], (250, 1))
    played = play_scripts(Environment("Jumper-v0").open_scored(STICK, [0, 0]), np.array([LAUNCH, honest]))
    assert played.breached.tolist() == [True, False]
    assert played.totals[1] == rcc.simulate(STICK, "Jumper-v0", honest).total_reward


@pytest.mark.skipif(not stock.is_installed(), reason="needs evogym")
def test_stock_evogym_finds_the_breach_at_the_same_step():
    assert scored("Jumper-v0", "evogym").rewards.tolist() == scored("Jumper-v0").rewards.tolist()


def test_standing_beside_the_floor_and_below_its_top_is_no_breach():
    task = rcc.Task(world=Environment("DownStepper-v0").definition.world, start=(2, 0))
    rollout = rcc.simulate(STICK, task, np.ones((100, 1)))
    assert rollout.positions[-1, 1].min() < 0.01 and not rollout.breached


def test_a_score_passes_over_the_gaits_that_are_thrown_unless_that_is_allowed():
    springy = rcc.Body.from_text("00000/00400/00200/00000/00000")
    raw, honest = (rcc.measure(springy, "Jumper-v0", allow_breaches=allowed) for allowed in (True, False))
    assert raw.score == pytest.approx(182.559, abs=1e-3) and raw.breached == 3
    assert honest.score < 0 and honest.breaches == raw.breaches and not honest.breached
    assert raw.declaration.id != honest.declaration.id == "d2629cae278"


def test_training_meets_a_breach_as_the_end_of_an_episode_that_has_lost():
    episodes, total = Episodes(STICK, Environment("Jumper-v0"), 1), 0.0
    for action in LAUNCH[:22]:
        step = episodes.step(action[None])
        total += step.rewards[0]
    assert step.terminated[0] and total == scored("Jumper-v0").total_reward
    assert not episodes.step(LAUNCH[:1]).breached[0] and episodes.batch.breaches == 1


def test_a_candidate_that_breached_or_blew_up_is_chosen_only_if_all_did():
    honest, raw = Environment("Catcher-v0"), Environment("Catcher-v0", allow_breaches=True)
    totals = [-5.0, -3.0, -4.0]
    assert best_candidate(honest, totals, [False, True, False]) == 2
    assert best_candidate(honest, totals, [True] * 3) == best_candidate(raw, totals, [False, True, False]) == 1


def test_the_falling_box_is_no_breach_wherever_it_lands():
    seeds = range(270)  # 108, 142, 147, 181 and 264 give the hardest landing
    batch = Environment("Catcher-v0").open_episodes(rcc.Body([[3, 3]]), seeds)
    for _ in range(160):
        batch.step(np.array(seeds), np.ones((len(seeds), 2)))
    assert batch.breaches == 0
