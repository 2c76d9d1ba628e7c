"""A server's link to Redis, on which one connection can stall while the rest go on."""

import time

from lost_cities.sdk.fault_proxy import FaultProxy
from lost_cities.store import keys


def is_commit(data):
    return keys.CLOCK.encode() in data and keys.DEADLINES.encode() in data


def is_news(data):
    return data.startswith(b"*3\r\n$7\r\nmessage\r\n")


class RedisLink(FaultProxy):
    stalled = None  # a test of the bytes that must wait

    def _measure(self, preface):
        def measure(data):  # runs on the thread of the one connection that carries them
            while (stalled := self.stalled) and stalled(data):
                time.sleep(0.01)
            return len(data)

        return measure
