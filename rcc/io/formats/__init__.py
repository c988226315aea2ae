"""What is in one file. `any_file.read_file` is the way in, and chooses a reader by the file's ending."""
