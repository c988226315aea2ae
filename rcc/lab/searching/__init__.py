"""Running a search: its plan, its generations and its summary."""
