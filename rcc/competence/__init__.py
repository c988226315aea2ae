"""Restricted controller families, and the search that measures a body under one."""
