from rcc.report.pictures.sheets import design_sheet  # noqa: F401
