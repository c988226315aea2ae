"""The search over bodies, by ask and tell: `algorithms` propose bodies, and `objectives` rank them."""
