from rcc.lab.progress import Pace

STUDY = "{name: s, seeds: 0-2, population: 2, generations: 0, ppo_steps: 1024, family: none, arms: {reward: }}"


def test_resumed_work_does_not_shorten_the_time_left():
    pace = Pace(total=110)
    assert {pace.advance(0.0, reused=True) for _ in range(100)} == {None}
    assert [pace.advance(60.0 * done, reused=False) for done in range(1, 7)] == [None] * 4 + [300.0, 240.0]


def test_stored_designs_count_before_their_search_has_its_turn(project, monkeypatch):
    (project.folder / "study.yaml").write_text(STUDY)
    project.run("study", "study.yaml", "--workers", "1")
    counted, advance = [], Pace.advance
    monkeypatch.setattr(
        Pace, "advance", lambda pace, elapsed, reused: counted.append(reused) or advance(pace, elapsed, reused)
    )
    project.run("study", "study.yaml", "--workers", "1", "--generations", "1", "--searches-at-once", "1")
    assert counted == [True] * 6 + [False] * 3
