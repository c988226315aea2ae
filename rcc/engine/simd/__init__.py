"""What the kernels add to Numba: values with a lane for each rollout, and typed addresses. It knows no physics."""
