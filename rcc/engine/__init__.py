"""EvoGym's physics in Numba, bit for bit. The model and its constants are EvoGym's (MIT licence).

The engine knows objects, springs and contact, and nothing of tasks. `simulation.Simulation` is the way in.

Sums and products keep EvoGym's order throughout. Regrouping one changes the last bit, and within an episode
that grows into a different gait.
"""
