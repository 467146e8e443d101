"""Do the answers hold? Each study takes `Options` and yields `Finding`s."""
