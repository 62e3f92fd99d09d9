"""The floating-point and threading context in which statistics are computed."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import ThreadpoolController

_LIBRARIES = ThreadpoolController()


@contextmanager
def numeric_context() -> Iterator[None]:
    """A metric that does not exist comes out as NaN, with no warning.

    BLAS keeps to one thread: the products here are many and thin, and threads only wait on them.
    """
    with np.errstate(all="ignore"), _LIBRARIES.limit(limits=1, user_api="blas"):
        yield
