"""Import the large libraries sooner."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """What is made inside this lasts as long as the process, so is never searched for garbage."""
    # Our matrices are small and our own threads fill the cores, so OpenBLAS's would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)  # Nor is anything else, on the way out.
