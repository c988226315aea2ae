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

ALGORITHM = "ga"
ALGORITHMS = ("ga", "map-elites", "random")
AXES = "compactness,actuator_height"
AXIS_CELLS = 8
SELECTION = "reward"
OWN_SELECTION = "own"
"""The arm and selection of bodies from a user's own search loop, unless the user names them."""
POPULATION = 12
GENERATIONS = 8
SHAPE = (5, 5)
MUTATION_RATE = 0.1

FAMILIES = ("C0", "C1", "C2", "C2x", "ID", "C3", "C3p")

MAX_WORKERS = 512

TRAINED_BEST = 3
VALIDATED_BODIES = 40
STRESSED_DESIGNS = 8
RETRAINED_DESIGNS = 2
TUNING_ROLLOUTS = 1000
VERIFIED_DESIGNS = 5
DEMO_PPO_STEPS = 100_000

BENCHMARK_SUITES = ("score", "tasks", "training", "size", "startup", "search", "store", "recipes")
BENCHMARK_BODIES = 6
BENCHMARK_STOCK_ROLLOUTS = 4
BENCHMARK_DESIGNS = 15_000
