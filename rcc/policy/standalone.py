"""`Policy` as source text, for a registered model that runs where rcc is not installed."""

import inspect

from rcc.policy import network


def policy_source() -> str:
    """Python that defines `Policy`, and imports only NumPy and the standard library."""
    return inspect.getsource(network).replace("from rcc.basics.errors import InputError", "InputError = ValueError")
