"""Trainers other than PPO: the interface for a user's own, and the evolution strategy that is built on it."""
