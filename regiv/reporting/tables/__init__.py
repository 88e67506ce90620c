"""Tables, for the terminal, Markdown, HTML and LaTeX."""
