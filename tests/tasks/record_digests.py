"""Records every task's cases on stock EvoGym, for Pythons that lack it: `python -m tests.tasks.record_digests`."""

import json

from tests.tasks.all_tasks import CASES, DIGESTS, digest

if __name__ == "__main__":
    DIGESTS.write_text(json.dumps({name: digest(case.theirs()) for name, case in CASES.items()}, indent=1) + "\n")
