"""The page, its workers, and the command line."""
