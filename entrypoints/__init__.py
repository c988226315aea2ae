"""What `mlflow run` starts: `python -m entrypoints COMMAND --key value ...`."""
