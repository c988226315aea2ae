"""Sentences, tables, figures, GIFs and the HTML page, from results and rollouts."""
