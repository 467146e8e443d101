"""The logo, style sheet and scripts of the page, as a package that importlib.resources finds."""
