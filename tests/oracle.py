"""The definitions, by brute force. It imports nothing from the product."""

from fractions import Fraction
from itertools import combinations


def tally(rows):
    """Every itemset that occurs, with its support and its utility unit array."""
    found = {}
    for row in rows:
        for length in range(1, len(row) + 1):
            for items in combinations(sorted(row), length):
                support, units = found.get(items, (0, (0,) * length))
                units = tuple(unit + row[item] for unit, item in zip(units, items, strict=True))
                found[items] = (support + 1, units)
    return found


def is_closed(rows, items):
    holders = [set(row) for row in rows if set(items) <= set(row)]
    return set.intersection(*holders) == set(items)


def bond(rows, items):
    with_all = sum(all(item in row for item in items) for row in rows)
    return Fraction(with_all, sum(any(item in row for item in items) for row in rows))


def threshold_of(rows, min_utility):
    if isinstance(min_utility, str) and min_utility.endswith("%"):
        return Fraction(min_utility[:-1]) / 100 * sum(sum(row.values()) for row in rows)
    return Fraction(str(min_utility or 0))


def mine(
    rows,
    min_utility=None,
    top=None,
    kind="closed",
    min_length=None,
    max_length=None,
    min_support=None,
    min_bond=None,
    with_items=(),
    without_items=(),
):
    """`rows` are `{item: utility}`. Gives `(items, utility, support, item_utilities)`, in order."""
    rows = [{item: u for item, u in row.items() if item not in without_items} for row in rows]
    threshold = threshold_of(rows, min_utility)
    high = {
        items: (items, sum(units), support, units)
        for items, (support, units) in tally(rows).items()
        if sum(units) > 0 and sum(units) >= threshold
    }
    answer = [
        itemset
        for items, itemset in high.items()
        if (min_length or 1) <= len(items) <= (max_length or len(items))
        and itemset[2] >= (min_support or 1)
        and set(with_items) <= set(items)
        and (not min_bond or bond(rows, items) >= Fraction(str(min_bond)))
        and (kind != "closed" or is_closed(rows, items))
        and (kind != "maximal" or not any(set(items) < set(other) for other in high))
    ]
    answer.sort(key=lambda itemset: (-itemset[1], len(itemset[0]), itemset[0]))
    return answer[: 100 if top is None and min_utility is None else top]
