"""The logo and the style sheet, as a package so that importlib.resources finds them."""
