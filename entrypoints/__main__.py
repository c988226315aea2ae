import sys

from rcc.cli.project import run

if __name__ == "__main__":
    run(sys.argv[1], sys.argv[2:])
