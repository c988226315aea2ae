"""The searcher and the tasks of release 2's manual. Their ids cover the text of their methods, which may not change."""

import numpy as np

import rcc


class Climber(rcc.Searcher):
    """Mutates the best body so far."""

    def __init__(self):
        self.best = None

    def ask(self):
        if self.best is None:
            return [self.random_body() for _ in range(self.population)]
        return [self.best] + [self.mutant_of(self.best) for _ in range(self.population // 2)]

    def tell(self, designs):
        ranked = self.objective.best_first(designs)
        self.best = rcc.Body.from_text(ranked["body"].iloc[0])


class Talkative(rcc.Searcher):
    """Has every optional method, and proposes plain grids, of which one is no body."""

    def ask(self):
        self.first = self.random_body()
        self.child = self.mutant_of(self.first)
        return [self.first, self.child, np.ones(self.shape, dtype=int), self.first.grid]

    def tell(self, designs):
        assert designs["status"].iloc[2] == "invalid"

    def parent_of(self, body):
        return self.first.id if body == self.child else None

    def survivors(self):
        return [self.first.id]

    def curves(self):
        return {"rate": self.mutation_rate, "draw": self.rng.random()}


class Shove(rcc.Task):
    world = "yard.json"  # beside this file
    start = (1, 1)
    horizon = 100

    def observe(self, now):
        return np.column_stack([now.velocity(), now.centre("crate") - now.centre(), now.shape()])

    def reward(self, before, now, actions):
        pushed = now.centre("crate")[:, 0] - before.centre("crate")[:, 0]
        return pushed - 0.001 * np.abs(actions - 1).sum(axis=1)

    def ended(self, now):
        return now.centre("crate")[:, 0] > 3.0


class Curious(Shove):
    """Has chance and a memory, and senses all that a `State` gives."""

    has_chance = True

    def draw_world(self, chance):
        return self.world.moved(["crate"], chance.randint(0, 9), 0)

    def first_memory(self, chance):
        return [chance.randint(0, 99)]

    def remember(self, before, now):
        now.memory[:, 0] += 1

    def observe(self, now):
        points = [each.reshape(len(each), -1) for each in (now.points("crate"), now.point_velocities("crate"))]
        terrain = [now.floor(1, ["ground"]), now.ceiling(1, ["ground"])]
        return np.column_stack([now.memory, now.orientation("crate"), now.area("crate"), *terrain, *points])
