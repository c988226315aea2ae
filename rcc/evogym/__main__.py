"""Runs a script or a module as `python` would, with `import evogym` served by rcc."""

import builtins
import runpy
import sys
from pathlib import Path
from types import ModuleType

from rcc.basics.old_gym import OLD_GYM, is_from_old_gym
from rcc.evogym import install

_USAGE = """usage: python -m rcc.evogym SCRIPT.py [ARGS]
       python -m rcc.evogym -m MODULE [ARGS]

Runs code that was written for EvoGym, unchanged, on rcc's engine."""


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(_USAGE)
        return 0
    is_module = arguments[:1] == ["-m"]
    sys.argv = arguments[is_module:]
    if not sys.argv or sys.argv[0].startswith("-"):
        print(_USAGE, file=sys.stderr)
        return 2
    if not is_module and not Path(sys.argv[0]).is_file():
        print(f"Error: there is no script {sys.argv[0]}; give the path of a Python file", file=sys.stderr)
        return 2
    install()
    try:
        if is_module:
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            _run_script(Path(sys.argv[0]).absolute())
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        if is_from_old_gym(error):
            print(f"Error: this code {OLD_GYM}", file=sys.stderr)
        return 1
    return 0


def _run_script(path: Path) -> None:
    """Unlike `runpy.run_path`, this leaves the script as `__main__`, for the threads and pools that outlive it."""
    script = sys.modules["__main__"] = ModuleType("__main__")
    vars(script).update(__file__=str(path), __builtins__=builtins)
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = str(path.resolve().parent)
    exec(compile(path.read_bytes(), str(path), "exec"), vars(script))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
