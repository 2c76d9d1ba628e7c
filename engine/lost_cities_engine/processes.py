"""For children started by multiprocessing, which would otherwise outlive a killed parent."""

import multiprocessing
import os
from threading import Thread


def end_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=watch, daemon=True).start()
