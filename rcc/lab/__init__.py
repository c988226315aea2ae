"""What the commands share. Only here do compute, workers and the store meet."""
