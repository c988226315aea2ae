"""What MLflow's UI shows of an experiment: descriptions, colours and saved views."""
