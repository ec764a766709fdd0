"""`lab bench` on the emulator."""

from benching import OnAnyRunner


class TestOnCpu(OnAnyRunner):
    pass
