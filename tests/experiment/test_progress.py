from rcc.lab.progress import Pace


def test_resumed_work_does_not_shorten_the_time_left():
    pace = Pace(total=110)
    assert {pace.advance(0.0, reused=True) for _ in range(100)} == {None}
    assert [pace.advance(60.0 * done, reused=False) for done in range(1, 7)] == [None] * 4 + [300.0, 240.0]
