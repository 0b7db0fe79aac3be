"""From kernel values to the values of pairs of classes, and on to probabilities by class.

`kernel[row, i]` is the kernel's value for a row and vector i. Vectors are grouped by class, and
class c has those from `starts[c]` to `starts[c + 1]`. `by_rival[c, i]` is the multiplier α of
vector i in the pair of its class and class c.
"""

from .arrays import Floats, Indices
from .dense import pack
from .exponential import odds_of
from .jit import compiled, helper
from .lanes import (
    Lanes,
    broadcast,
    by_lanes,
    filled,
    load,
    load_up_to,
    prefetch_lanes,
    scratch,
    store,
    total,
    width_of,
)


@helper
def _class_sum(
    kernel: Floats, row: int, by_rival: Floats, starts: Indices, own: int, rival: int
) -> Lanes:
    """Weigh a row's kernel values for the vectors of the class `own`, in its pair with `rival`."""
    sums = filled(kernel, 0.0)
    stop = starts[own + 1]
    for at in by_lanes(kernel, starts[own], stop):
        sums += load_up_to(kernel, (row, at), stop) * load_up_to(by_rival, (rival, at), stop)
    return sums


@compiled
def add_own_sums(
    out: Floats,
    kernel: Floats,
    rows: Indices,
    owners: Indices,
    order: Indices,
    by_rival: Floats,
    starts: Indices,
) -> None:
    """Add each row's kernel sum for its own class, of `owners`, in its pair with every other.

    Rows of one class read the same multipliers, so `order` should keep them together.
    """
    for turn in range(len(order)):
        place = order[turn]
        row, own = rows[place], owners[place]
        following = rows[order[(turn + 1) % len(order)]]
        for rival in range(len(by_rival)):
            for at in by_lanes(kernel, starts[rival], starts[rival + 1]):
                prefetch_lanes(kernel, (following, at))
            in_favour = _class_sum(kernel, row, by_rival, starts, own, rival)
            against = _class_sum(kernel, row, by_rival, starts, rival, own)
            out[place, rival] += total(in_favour - against)


@helper
def _sum_for_four_rivals(
    out: Floats, at: int, tile: Floats, by_rival: Floats, vectors: tuple[int, int], rival: int
) -> None:
    """Write some `vectors`' sums against `rival` and the next three, which share each load."""
    last = len(by_rival) - 1
    b = rival + 1 if rival + 1 < last else last
    c = rival + 2 if rival + 2 < last else last
    d = rival + 3 if rival + 3 < last else last
    sum_a = sum_b = sum_c = sum_d = filled(tile, 0.0)
    for vector in range(vectors[0], vectors[1]):
        values = load(tile, (0, vector, 0))
        sum_a += values * broadcast(by_rival, (rival, vector))
        sum_b += values * broadcast(by_rival, (b, vector))
        sum_c += values * broadcast(by_rival, (c, vector))
        sum_d += values * broadcast(by_rival, (d, vector))
    lanes = width_of(tile)
    store(out, at, sum_a)
    store(out, at + lanes, sum_b)
    store(out, at + 2 * lanes, sum_c)
    store(out, at + 3 * lanes, sum_d)


@helper
def _sum_odds_against(
    against: Floats,
    tile: Floats,
    by_rival: Floats,
    starts: Indices,
    lines: Floats,
    memory: tuple[Floats, Floats],
) -> None:
    """Give each class 1 plus the odds of every other against it, for one row in each lane."""
    classes, lanes = len(by_rival), width_of(tile)
    # The first class's sums by second class, and each second class's sums by four first classes.
    of_first, of_seconds = memory
    for own in range(classes):
        store(against, own * lanes, filled(against, 1.0))
    pair = 0
    for first in range(classes):
        if first % 4 == 0:
            for second in range(first + 1, classes):
                vectors = starts[second], starts[second + 1]
                _sum_for_four_rivals(of_seconds, 4 * second * lanes, tile, by_rival, vectors, first)
        for second in range(first + 1, classes, 4):
            vectors = starts[first], starts[first + 1]
            _sum_for_four_rivals(of_first, second * lanes, tile, by_rival, vectors, second)

        against_first = load(against, first * lanes)
        for second in range(first + 1, classes):
            value = load(of_seconds, (4 * second + first % 4) * lanes)
            value = value - load(of_first, second * lanes)
            odds = odds_of(value * broadcast(lines, (pair, 0)) + broadcast(lines, (pair, 1)))
            against_first += odds
            store(against, second * lanes, load(against, second * lanes) + 1.0 / odds)
            pair += 1
        store(against, first * lanes, against_first)


@compiled
def fill_coupled(
    out: Floats, kernel: Floats, rows: Indices, by_rival: Floats, starts: Indices, lines: Floats
) -> None:
    """Write the probabilities by row and class.

    `lines` are each pair's slope and offset, which turn its kernel sum into the log odds of its
    second class.
    """
    classes, lanes = len(by_rival), width_of(kernel)
    tile = scratch(kernel, starts[classes] * lanes).reshape(1, starts[classes], lanes)
    memory = scratch(kernel, (classes + 3) * lanes), scratch(kernel, 4 * classes * lanes)
    by_class = scratch(kernel, classes * lanes)
    for top in range(0, len(rows), lanes):
        some = rows[top : top + lanes]
        pack(tile, kernel, some, top - top)  # A literal 0 would compile it once more.
        _sum_odds_against(by_class, tile, by_rival, starts, lines, memory)
        totals = filled(kernel, 0.0)
        for at in by_lanes(kernel, 0, len(by_class)):
            store(by_class, at, 1.0 / load(by_class, at))
            totals += load(by_class, at)
        for at in by_lanes(kernel, 0, len(by_class)):
            store(by_class, at, load(by_class, at) / totals)
        for lane in range(len(some)):
            for own in range(classes):
                out[top + lane, own] = by_class[own * lanes + lane]
