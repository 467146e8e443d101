"""The browser tests' fixtures. They are here so that all files in a process share one server."""

from page_driver import archive, browser, new_tab, tab, url  # noqa: F401
