"""Defaults shared by the library, the commands and study files. Light enough for `rcc --help`."""

TASK = "Walker-v0"
BACKEND = "auto"
BACKENDS = ("auto", "compiled", "evogym")
SEED = 0
MAX_SEED = 2**63 - 1
"""What a table's column of whole numbers holds."""

FAMILY = "C2"
BUDGET = 48
RESTARTS = 3
SAMPLER = "random"
SAMPLERS = ("random", "tpe", "cmaes", "qmc")
HELD_OUT_FAMILIES = ("C3", "C3p")

PPO_STEPS = 600_000
RECIPE = "tuned"
RECIPES = ("baseline", "tuned")

SELECTION = "reward"
POPULATION = 12
GENERATIONS = 8
SHAPE = (5, 5)
MUTATION_RATE = 0.1

FAMILIES = ("C0", "C1", "C2", "C2x", "ID", "C3", "C3p")
