"""Run code that was written for EvoGym on rcc's engine, unchanged: `python -m rcc.evogym script.py ARGS`.

The code in `package/` is what `import evogym` then gives. Its interface is EvoGym 2.0.0's (MIT licence).
"""

import os
import sys
from pathlib import Path

from rcc.basics import stand_in
from rcc.basics.errors import InputError

__all__ = ["install"]


def install() -> None:
    """From now on `import evogym` is served by rcc, in this process and in those that it starts.

    Raises:
        InputError: Stock EvoGym has been imported already.

    Example:
        In a notebook's first cell:

            import rcc.evogym
            rcc.evogym.install()
    """
    if sys.modules.get("evogym") and not stand_in.is_serving():
        raise InputError("stock evogym is already imported; restart Python, and call rcc.evogym.install() first")
    stand_in.serve()
    folders = [str(stand_in.FOLDER / "startup")]
    # A checkout that is not installed is found only through the current folder, which a subprocess does not search.
    if Path.cwd() == stand_in.FOLDER.parents[1]:
        folders.append(str(Path.cwd()))
    folders += filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(folders))
