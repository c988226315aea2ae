"""Restricted-control competence for soft-robot co-design."""
