"""Threads that a command need not wait for when it is interrupted."""

import threading
from collections.abc import Callable
from concurrent.futures import Future


def in_thread(work: Callable[[], object]) -> Future[None]:
    """An executor's threads would be joined at exit."""
    future = Future[None]()

    def settle() -> None:
        try:
            work()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(None)

    threading.Thread(target=settle, daemon=True).start()
    return future
