from rcc.cli.project import run

if __name__ == "__main__":
    run("tune")
