"""A document as it is shown: in a terminal, as HTML and as LaTeX."""
