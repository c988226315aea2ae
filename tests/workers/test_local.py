import signal

import pytest

from rcc.workers.local import LocalCluster


def test_a_worker_that_starts_as_ctrl_c_arrives_is_stopped_too(monkeypatch):
    started, start = [], LocalCluster._start_worker

    def interrupted_start(cluster):
        started.append(start(cluster))
        signal.raise_signal(signal.SIGINT)
        return started[-1]

    monkeypatch.setattr(LocalCluster, "_start_worker", interrupted_start)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    try:
        with pytest.raises(KeyboardInterrupt), LocalCluster() as cluster:
            cluster.keep_running(1)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert started[0].poll() == -signal.SIGKILL
