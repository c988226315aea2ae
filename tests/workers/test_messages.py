import logging

import distributed

import rcc
from rcc.competence.measurement import MeasuringProcedure


def test_what_every_worker_says_is_said_once_and_by_the_driver(project, monkeypatch, caplog):
    """Real workers, but threads of this process, so that none has to load or compile the kernels."""
    run = MeasuringProcedure.run

    def compile_and_run(procedure, body):
        logging.getLogger("rcc").warning("Compiling kernels, as a test.")
        return run(procedure, body)

    monkeypatch.setattr(MeasuringProcedure, "run", compile_and_run)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, processes=False, protocol="tcp", **local
        ) as cluster,
        rcc.Experiment("Default", project.uri, scheduler=cluster.scheduler_address) as lab,
    ):
        lab.measure([[[3, 1, 4]], [[4, 1, 3]], [[3, 2, 4]]], budget=1, restarts=1, seed=77)
        events = [event for topic in cluster.scheduler.get_events().values() for _, event in topic]
    assert sum("Compiling kernels, as a test." in str(event) for event in events) == 3
    assert caplog.messages.count("Compiling kernels, as a test.") == 1
