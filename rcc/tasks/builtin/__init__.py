"""EvoGym's tasks. Their layouts, senses, rewards and ends are EvoGym 2.0.0's (MIT licence).

Each module lists its own in `TASKS`, and the catalogue finds every module here. Rewards keep EvoGym's order of
operations, and where its code and its description disagree, they follow the code.

The names of a class and of its bases are part of the id of every world that borrows from it, so they must stay.
"""
