"""Reaching a store's runs and files: through MLflow's client, with a shorter way for those on this machine's disk."""
