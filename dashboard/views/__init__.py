"""The parts of the page. Only these, the app and the server import Panel."""
