"""One module for each entry point of MLproject."""
