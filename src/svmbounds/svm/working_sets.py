"""How many rows to work on next, and how far to take them. These choices affect only speed."""

from typing import NamedTuple

from .._core.dual import Survey

LEAST_ROWS = 384  # A smaller working set is all overhead.
NESTING = (
    4  # A working set too large for a Gram matrix has this many times fewer rows than its part.
)
_SMALL_BLOCK = 640
_FAST_BLOCK = (
    2400  # Beyond this, reading a kernel value from memory is no faster than computing it.
)
_LINEAR_BLOCK = 1200
_PATIENT_ROUNDS = 40


class Plan(NamedTuple):
    rows: int
    keep_free: bool
    gap_reduction: float


def plan_round(
    rows: int, found: Survey, rounds: int, room: int, cheap_updates: bool
) -> Plan | None:
    """The next working set of a part with this many rows, or None to solve the part whole.

    `room` is the largest Gram matrix that memory allows. With `cheap_updates`, telling the other
    rows of a change costs less than a large Gram matrix does.
    """
    free = found.first_free + found.second_free
    unsettled = max(LEAST_ROWS, int(1.2 * free) + 2 * found.misplaced)
    # Many free rows usually converge well a few at a time. If they do not, they must move together.
    if rounds < _PATIENT_ROUNDS:
        room = min(room, _LINEAR_BLOCK if cheap_updates else _FAST_BLOCK)

    if free < 0.8 * room:
        size = min(unsettled, max(min(_SMALL_BLOCK + int(1.5 * free), room), rows // NESTING))
        return None if rows <= min(1.5 * size, room) else Plan(size, True, 0.001)
    if rows <= room:
        return None
    return Plan(max(min(_SMALL_BLOCK, room), rows // NESTING), False, 0.3)
