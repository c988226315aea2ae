"""Everything MLflow. Tags and runs stay in here: callers give and get values such as `Search` and `StoredRow`."""
