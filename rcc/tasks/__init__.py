"""Tasks: what stands in the world, and what a robot senses and earns there. `environment.Environment` is the way in."""
