"""The arithmetic of training, compiled so that it gives the same bits on every processor.

The rules that every kernel keeps:

- It uses only operations that IEEE 754 defines exactly: add, subtract, multiply, divide, square root, and a fused
  multiply-add that is asked for by name. It calls no BLAS, and no `exp`, `log`, `pow` or `tanh` of any library.
- Each sum runs in an order that the code states. Vectors hold separate sums, so their width changes no result.
- Chance comes from integer arithmetic of our own, since NumPy does not promise its draws across versions.

A change to any result here needs a new name for `rcc.policy.training.PORTABLE`, and new hashes in `rcc.proof`.
"""
