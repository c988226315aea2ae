"""What the commands do. Only here do compute, workers and tracking meet."""
