"""A registered design: its versions in a real store, and its answers from a real model server."""

import json
import urllib.error
import urllib.request

import numpy as np
import pytest
from mlflow import MlflowClient

import rcc
from rcc.tracking import registry
from rcc.tracking.store import Store
from tests.support import free_port, is_listening, running, wait_for

pytestmark = pytest.mark.xdist_group("registry")

BODY = rcc.Body([[3, 4, 3]])
WRITES = (
    "create_registered_model",
    "create_model_version",
    "update_model_version",
    "set_model_version_tag",
    "set_registered_model_alias",
    "delete_model_version",
    "delete_registered_model_alias",
)


class Shelf:
    """A store, and one design to register in it under any name."""

    def __init__(self, project):
        self.project, self.store, self.client = project, Store("Default", project.uri), project.client
        self.training = rcc.train(BODY, "Walker-v0", 1024)
        self.measurement = rcc.measure(BODY, "Walker-v0", budget=2, restarts=1)
        self.run_id = self.client.create_run(self.store.experiment_id).info.run_id

    def register(self, name, confirmed="untested"):
        tags = {"design": BODY.id, "task": "Walker-v0", "confirmed": confirmed}
        return registry.register(self.store, name, self.run_id, self.training, self.measurement, tags, "a sheet")

    def versions(self, name):
        """Each version's aliases, by its number."""
        numbers = [each.version for each in self.client.search_model_versions(f"name = '{name}'")]
        return {int(number): sorted(self.client.get_model_version(name, number).aliases) for number in numbers}

    def add_twin(self, name, number):
        """What a request that arrives twice leaves: a version with the same files, that nobody went on to tag."""
        first = self.client.get_model_version(name, number)
        tags = {"rcc.content": first.tags["rcc.content"]}
        return self.client.create_model_version(name, first.source, first.run_id, tags=tags).version


@pytest.fixture(scope="module")
def shelf(new_project):
    return Shelf(new_project())


def send_twice(monkeypatch, method):
    """MLflow's client sends a request again when the answer is lost, and reports only the second answer."""
    send = getattr(MlflowClient, method)

    def twice(*arguments, **keywords):
        send(*arguments, **keywords)
        return send(*arguments, **keywords)

    monkeypatch.setattr(MlflowClient, method, twice)


@pytest.mark.parametrize("retried", [["create_model_version"], WRITES], ids=["one request", "every request"])
def test_retried_requests_leave_one_version(shelf, monkeypatch, retried):
    name = f"retried {len(retried)}"
    for method in retried:
        send_twice(monkeypatch, method)
    number = shelf.register(name, confirmed="true")
    assert shelf.versions(name) == {number: ["confirmed", "screened"]}
    assert shelf.client.get_model_version(name, number).tags["design"] == BODY.id
    registry.mark_unconfirmed(shelf.store, name, "Walker-v0", {BODY.id})
    assert shelf.versions(name) == {number: ["screened"]}


def test_a_twin_from_earlier_is_removed_unless_someone_has_given_it_an_alias(shelf):
    assert shelf.register("twins") == 1
    shelf.add_twin("twins", 1)
    shelf.client.set_registered_model_alias("twins", "mine", shelf.add_twin("twins", 1))
    assert shelf.register("twins") == 1
    assert shelf.versions("twins") == {1: ["screened"], 3: ["mine"]}


def test_registering_under_another_name_leaves_the_files_of_a_version_alone(shelf):
    first, second = (shelf.client.get_model_version(name, shelf.register(name)) for name in ("first", "second"))
    assert first.source != second.source


@pytest.fixture(scope="module")
def ask(shelf):
    """Post a request to `mlflow models serve`."""
    shelf.register("served")
    port, folder = free_port(), shelf.project.folder
    serve = ("models", "serve", "-m", "models:/served@screened", "--env-manager", "local", "--host", "127.0.0.1")

    def post(request, mode):
        content = json.dumps(request | {"params": {"mode": mode}}).encode()
        address, headers = f"http://127.0.0.1:{port}/invocations", {"Content-Type": "application/json"}
        with urllib.request.urlopen(urllib.request.Request(address, content, headers), timeout=60) as answer:
            return json.load(answer)["predictions"]

    log = folder / "serve.log"
    with running(
        "mlflow", *serve, "--port", port, log=log, cwd=folder, MLFLOW_TRACKING_URI=shelf.project.uri
    ) as server:
        wait_for(lambda: is_listening(port) or server.poll() is not None, "the model server")
        assert server.poll() is None, log.read_text()
        yield post


FORMS = {
    "inputs by column": lambda name, values: {"inputs": {name: values}},
    "inputs by row": lambda name, values: {"inputs": [{name: value} for value in values]},
    "instances": lambda name, values: {"instances": [{name: value} for value in values]},
    "dataframe_records": lambda name, values: {"dataframe_records": [{name: value} for value in values]},
    "dataframe_split": lambda name, values: {"dataframe_split": {"columns": [name], "data": [[v] for v in values]}},
}


@pytest.mark.parametrize("steps", [[7], [0, 9, 499]], ids=["one row", "three rows"])
@pytest.mark.parametrize("form", FORMS)
def test_a_batch_is_served_in_every_form(shelf, ask, form, steps):
    rollout = shelf.training.rollout()
    assert ask(FORMS[form]("step", steps), "gait") == shelf.measurement.gait()[steps].tolist()
    assert ask(FORMS[form]("observation", rollout.observations[steps].tolist()), "policy") == (
        rollout.actions[steps].tolist()
    )


def test_one_input_without_a_list_around_it_is_one_row(shelf, ask):
    rollout = shelf.training.rollout()
    observation, gait = rollout.observations[9].tolist(), shelf.measurement.gait()
    assert ask({"inputs": {"observation": observation}}, "policy") == [rollout.actions[9].tolist()]
    assert ask({"inputs": {"step": 7}}, "gait") == [gait[7].tolist()]
    assert ask({"inputs": {"observation": observation, "step": 7}}, "gait") == [gait[7].tolist()]


@pytest.mark.parametrize(
    ("inputs", "mode", "cause"),
    [
        ({"step": [0, 500]}, "gait", "give steps from 0 to 499"),
        ({"step": [0]}, "policy", "needs the input 'observation'"),
        (np.zeros((2, 18)).tolist(), "policy", "needs the input 'observation'"),
        ({"observation": [[0.0] * 17]}, "policy", "needs 18 values"),
        ({"observation": [[0.0] * 18, [0.0]]}, "policy", "give lists of numbers"),
        ({"observation": [["a"] * 18]}, "policy", "give lists of numbers"),
        ({"observation": [[None] * 18]}, "policy", "give lists of numbers"),
        ({"step": [0]}, "dance", "choose policy or gait"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(ask, inputs, mode, cause):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        ask({"inputs": inputs}, mode)
    assert refusal.value.code == 400
    assert cause in refusal.value.read().decode()
