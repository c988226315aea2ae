"""A policy's class as source text, for an export or a registered model that runs where rcc is not installed."""

import ast
import inspect
import sys
import textwrap
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.constants import ACTION_RANGE
from rcc.policy import network
from rcc.policy.network import Policy
from rcc.policy.trainers.own_policy import OwnPolicy
from rcc.policy.trainers.trainer import Trainer
from rcc.tasks.rollout import Floats
from rcc.user_code import one_line
from rcc.user_code.functions import text_of
from rcc.user_code.members import LIBRARY_FILES, as_function, attributes_of, file_of, own_classes

_OWN_POLICY = '''"""The controller of trainer {name}, for the body {text}. `Policy.from_bytes` reads its policy.npz."""

import io
from types import SimpleNamespace

import numpy as np


def _trainer_class():
    import numpy as _np

{definitions}
    return {name}


class Policy:
    def __init__(self, arrays):
        kind, body = _trainer_class(), SimpleNamespace(text={text!r}, actuator_count={actuators})
        body.grid, body.connections, body.corners = map(np.array, {tables})
        settings = dict(body=body, steps={steps}, num_envs={num_envs}, rng=np.random.default_rng({seed}))
        self.arrays, self._trainer = arrays, kind.__new__(kind)
        vars(self._trainer).update(settings)
        self._trainer.__init__()
        vars(self._trainer).update(settings)

    @classmethod
    def from_bytes(cls, content):
        return cls(dict(np.load(io.BytesIO(content), allow_pickle=False)))

    def act(self, observation):
        rows = np.array(observation, np.float64)
        actions = [self._trainer.act(self.arrays, row[None]) for row in rows.reshape(-1, rows.shape[-1])]
        return np.clip(np.array(actions, np.float64), *{limits}).reshape(*rows.shape[:-1], -1)
'''


def policy_source(policy: Policy, observations: Floats) -> str:
    """Python that defines a `Policy` for this one's file. A user's is tried on the observations, and must act alike."""
    if not isinstance(policy, OwnPolicy):
        source = inspect.getsource(network)
        return source.replace("from rcc.basics.errors import InputError", "InputError = ValueError")
    chosen, body, writer, defined = policy.chosen, policy.body, _Writer(), dict[str, Any]()
    try:
        writer.define(chosen.name, chosen.kind, only={"act", "__init__"})
        source = _OWN_POLICY.format(
            name=chosen.name,
            definitions=textwrap.indent("\n\n".join(writer.statements) + "\n", " " * 4),
            text=body.text,
            actuators=body.actuator_count,
            tables=[each.tolist() for each in (body.grid, body.connections, body.corners)],
            steps=policy.steps,
            num_envs=chosen.num_envs,
            seed=policy.seed,
            limits=ACTION_RANGE,
        )
        exec(source, defined)
        if not np.array_equal(
            defined["Policy"].from_bytes(policy.to_bytes()).act(observations), policy.act(observations)
        ):
            raise ValueError("the copy acts otherwise")
    except Exception as error:  # a user's code
        raise InputError(
            f"`act` of trainer {chosen.name} cannot be written out ({one_line(error)}); let it use only its weights, "
            "libraries, plain constants, and functions and classes that are defined in a file or a notebook"
        ) from error
    return source


def packages_in(source: str) -> set[str]:
    """Those that it imports, apart from Python's own."""
    nodes = list(ast.walk(ast.parse(source)))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names


class _Writer:
    """Writes the statements that define a value, each after those that it needs."""

    def __init__(self) -> None:
        self.statements: list[str] = []
        self._defined: set[str] = set()

    def define(self, name: str, value: Any, only: set[str] | None = None) -> None:
        """Of a class, `only` these members are written, and those that they use."""
        if name in self._defined:
            return
        self._defined.add(name)
        if isinstance(value, ModuleType):
            self.statements.append(f"import {value.__name__} as {name}")
        elif not callable(value):
            self.statements.append(f"{name} = {self._expression(value)}")
        elif isinstance(value, np.ufunc):
            self.statements.append(f"{name} = _np.{value.__name__}")
        elif _is_of_a_library(value):
            self.statements.append(f"from {value.__module__} import {value.__name__} as {name}")
        elif name != value.__name__ and value.__name__.isidentifier():
            self.statements.append(f"{name} = {self._expression(value)}")
        else:
            self.statements.append(self._class(value, only) if isinstance(value, type) else self._function(value))

    def _class(self, kind: type, only: set[str] | None) -> str:
        if only is not None:
            members = [each for cls in own_classes(kind) for each in attributes_of(cls).items()]
            while more := {word for name, each in members if name in only for word in _words(each)} - only:
                only |= more
        bases = [base for base in kind.__bases__ if base not in (Trainer, object)]
        for base in bases:
            self.define(base.__name__, base, only)
        lines = [
            self._function(function) if (function := _function_of(member)) else f"{name} = {self._expression(member)}"
            for name, member in attributes_of(kind).items()
            if only is None or name in only
        ]
        body = textwrap.indent("\n\n".join(lines) or "pass", " " * 4)
        return f"class {kind.__name__}({', '.join(base.__name__ for base in bases)}):\n{body}"

    def _function(self, function: Any) -> str:
        tree, function = _tree(function), inspect.unwrap(function)
        outside = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
        own = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id in outside and node.id not in own:
                self.define(node.id, outside[node.id])
        return ast.unparse(tree)

    def _expression(self, value: Any) -> str:
        if isinstance(value, np.ndarray | np.generic):
            return f"_np.array({value.tolist()!r}, {value.dtype.str!r})[()]"
        if callable(value):
            self.define(value.__name__, value)
            return str(value.__name__)
        return repr(value)


def _is_of_a_library(value: Any) -> bool:
    if isinstance(value, type):
        return value not in own_classes(value) or file_of(value).startswith(LIBRARY_FILES)
    function = inspect.unwrap(value)
    return not isinstance(function, FunctionType) or function.__code__.co_filename.startswith(LIBRARY_FILES)


def _function_of(member: Any) -> FunctionType | None:
    """Of a method or a property."""
    return as_function(getattr(member, "fget", None) or getattr(member, "func", member))


def _tree(function: Any) -> ast.stmt:
    """Without annotations, which would import what acting has no use for."""
    text = text_of(inspect.unwrap(function))
    tree: Any = ast.parse(f"if True:\n{text}").body[0] if text[:1].isspace() else ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return tree.body[0]


def _words(member: Any) -> set[str]:
    """The attributes that a member uses."""
    function = _function_of(member)
    return {node.attr for node in ast.walk(_tree(function)) if isinstance(node, ast.Attribute)} if function else set()
