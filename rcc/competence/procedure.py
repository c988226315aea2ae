"""Moved to `measurement`."""

from rcc.competence.measurement import MeasuringProcedure

__all__ = ["MeasuringProcedure"]
