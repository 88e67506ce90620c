"""One BLAS thread for regiv's own arithmetic.

The count of threads changes the last bits of a result. And the matrices are mostly small, so that more
threads save little on an idle machine and take several times as long on a busy one.
"""

import contextlib
import functools
import sys
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController

_lock, _limits = threading.Lock(), list[contextlib.ExitStack]()


@functools.lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import brings new ones."""
    return ThreadpoolController()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's. So whichever of the user's threads leaves undoes the latest one."""
    with _lock:
        _limits.append(contextlib.ExitStack())
        _limits[-1].enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().close()
