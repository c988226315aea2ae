"""EvoGym tasks on two backends: the compiled engine and EvoGym itself."""
