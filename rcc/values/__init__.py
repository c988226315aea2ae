"""Plain, frozen values: bodies, physics and declarations."""
