"""Until rcc/cli has moved."""

from rcc.report.writing import DESIGN_LEVEL as DESIGN_LEVEL
