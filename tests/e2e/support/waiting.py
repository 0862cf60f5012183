"""Waits for what another process does, long enough for a loaded machine."""

import time

PATIENCE_SECONDS = 60


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waiting for {what}")
        time.sleep(0.02)
