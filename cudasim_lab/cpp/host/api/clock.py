"""Whether a program has timed a launch by the host's clock."""


class ClockWatch:
    """It is told, at each of the program's calls, how often the clock has been read so far."""

    def __init__(self) -> None:
        self._at_launch = 0

    def has_timed(self, readings: int, launches: bool) -> bool:
        """Readings come in pairs. A launch that is between two pairs is not in either."""
        before = self._at_launch
        if launches or readings > before:
            self._at_launch = readings if launches else 0
        return 0 < before < readings and bool(before % 2 or readings % 2)
