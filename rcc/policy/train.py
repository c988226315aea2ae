"""`rcc.train`: one training, in this process."""

import logging
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import Unpack

from rcc.basics.errors import InputError
from rcc.options import defaults
from rcc.options.derived import DECLARED, with_options
from rcc.options.groups import GivenTask, PpoSteps, RecipeChoice, Robot, Scoring, Seed, TrainerChoice
from rcc.policy.training import Training, TrainingProcedure
from rcc.tasks.environment import Environment

_START = "A parent's training on this task, of any body. Its recipe or trainer is then the default, in place of tuned."


@with_options
def train(
    body: Robot,
    task: GivenTask,
    steps: Annotated[PpoSteps, Field(description="Training steps, rounded up to whole rollouts.")] = DECLARED,
    seed: Annotated[Seed, Field(description="With the body's id, it fixes every draw of the training.")] = DECLARED,
    recipe: Annotated[RecipeChoice, Field(None)] = DECLARED,
    *,
    start: Annotated[Any, Field(None, description=_START)] = DECLARED,
    trainer: TrainerChoice = DECLARED,
    **options: Unpack[Scoring],
) -> Training:
    """Train a controller for a body. Nothing is logged, and no global random generator is touched.

    Returns:
        The task reward, the policy that earns it and the learning curve. They are the same on every x86-64 Linux
        processor with AVX2 and FMA, unless your own trainer or Stable-Baselines3's loops made them.

    Raises:
        InputError: An argument is of the wrong type or out of range, the body does not fit the task, the
            parent's controller cannot be inherited, or the training diverged.

    Example:
        >>> import rcc
        >>> training = rcc.train(rcc.Body.from_text("343/303"), "Walker-v0", steps=2048)
        >>> [step for step, reward in training.curve]
        [1024, 2048]
        >>> child = rcc.train(rcc.Body.from_text("343/333"), "Walker-v0", steps=1024, start=training)
        >>> child.declaration.parent.body == training.body
        True
    """
    environment = Environment(task, **options)
    if start is not None and not isinstance(start, Training):
        raise InputError(f"start is of type {type(start).__name__}; give what rcc.train returned for the parent")
    if start and recipe is None and trainer is None:
        recipe, trainer = start.procedure.recipe, start.procedure.trainer
    procedure = TrainingProcedure.of(environment, defaults.RECIPE if recipe is None else recipe, steps, seed, trainer)
    if procedure.caveat:
        logging.getLogger("rcc").warning(procedure.caveat)
    return (procedure.starting_from(start) if start else procedure).run(body)
