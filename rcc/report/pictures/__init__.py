"""Bodies and rollouts as pictures, and the parts that figures are made of."""
