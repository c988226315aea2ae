"""Fits the weights of a user's trainer to a child's body, though nothing says what their axes mean."""

import itertools
from collections.abc import Callable, Collection

import numpy as np

from rcc.policy.kinship import Kinship, Match
from rcc.policy.trainers.trainer import Weights

_MOST_TRIES = 20_000

Axis = tuple[str, int]
"""An array's name, and the number of one of its axes."""


def fitted(weights: Weights, kinship: Kinship, can_act: Callable[[Weights], bool]) -> Weights:
    """An axis may run over the parent's observations or actuators if it is as long. Trying `act` tells which do.

    The fewest that let the child act are fitted. Weights that suit any body, or that nothing helps, stay as they are.
    """
    by_length = {len(match.heir): match for match in (kinship.actuators, kinship.observations)}
    matches = {
        (name, axis): by_length[length]
        for name, array in weights.items()
        for axis, length in enumerate(array.shape)
        if length in by_length
    }

    def with_fitted(axes: Collection[Axis]) -> Weights:
        changed = dict(weights)
        for name, axis in axes:
            match = matches[name, axis]
            changed[name] = _along(changed[name], axis, match, match is kinship.observations)
        return changed

    # Where the count is unchanged, `act` cannot tell. Reordering all such axes alike does a hidden layer no harm.
    reordered = [axis for axis, match in matches.items() if len(match.source) == len(match.heir)]
    resized = [axis for axis in matches if axis not in reordered]
    choices = (each for count in range(len(resized) + 1) for each in itertools.combinations(resized, count))
    needed = next((each for each in itertools.islice(choices, _MOST_TRIES) if can_act(with_fitted(each))), None)
    if needed is None or (not needed and len(kinship.observations.source) != len(kinship.observations.heir)):
        return weights
    axes, in_doubt = [*reordered, *needed], set[str]()
    for match in by_length.values():
        others = [axis for axis in resized if matches[axis] is match and axis not in needed]
        unused = [axis for axis in others if can_act(with_fitted([*needed, axis]))]
        if any(matches[axis] is match for axis in needed):
            # An array that `act` ignores, such as a critic's, follows, unless a hidden layer has this length too.
            if unused == others:
                axes += unused
            else:
                in_doubt |= {name for name, _ in unused} - {name for name, _ in needed}
    return {name: array for name, array in with_fitted(axes).items() if name not in in_doubt}


def _along(array: np.ndarray, axis: int, match: Match, is_of_observations: bool) -> np.ndarray:
    """What is new copies the nearest. In a matrix, a new observation gets no weight."""
    taken = array.take(match.source, axis)
    if is_of_observations and array.size > array.shape[axis]:
        taken.swapaxes(0, axis)[match.is_new] = 0
    return taken
