"""Every option, once: its type, default, limits and sentence.

Python's checks and `help()`, the command line, MLproject, study files and the API reference all derive from these.
Nothing here loads NumPy, so that `rcc --help` is instant.
"""
