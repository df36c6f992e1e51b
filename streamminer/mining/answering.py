"""Runs a full search for a query."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from streamminer.index.index import Index
from streamminer.mining.measures import bonds
from streamminer.model.execution import Execution
from streamminer.model.itemsets import Itemsets
from streamminer.model.money import MAX_UNITS
from streamminer.model.query import DEFAULT_MAX_RESULTS, Query
from streamminer.search import planning
from streamminer.search.descent import search
from streamminer.search.harvest import Goal
from streamminer.search.maximal import maximal_flags
from streamminer.search.ordering import in_order
from streamminer.search.passes import ThreadedPass
from streamminer.search.rules import ALL, CLOSED, NO_LIMIT, UNDOMINATED, Rules
from streamminer.search.stack import Plan

_SECONDS_PER_LINE = 1e-7
"""About what an easy pass costs."""


@dataclass(frozen=True, slots=True)
class Answer:
    itemsets: Itemsets
    """Every itemset that reaches `threshold`, so with `--top` also those that tie with the last."""
    threshold: int | None
    complete: bool = True
    candidates: int = 0
    refreshed: bool = False

    @property
    def stated_threshold(self) -> int | None:
        """Where a limit has raised the threshold, the last utility says the same more plainly."""
        if self.complete or not len(self.itemsets):
            return self.threshold
        return int(self.itemsets.utilities[-1])


def search_window(
    index: Index, query: Query, floor: int, execution: Execution, started: float
) -> Answer:
    """The time limit runs from `started`, on `jit.clock`."""
    required = index.ids_of(query.with_items)
    if len(required) < len(set(query.with_items)) or floor >= MAX_UNITS or not index.rows:
        return Answer(Itemsets.empty(), floor)
    banned = index.ids_of(query.without_items)
    floor = max(floor, _least_of_top(index, query, banned))
    scope = planning.scope_of(index, floor, required, banned)
    rules = rules_of(query, execution.item_utilities)
    if query.algorithm == "up-growth":
        plan = planning.up_growth_plan(index, scope, rules)
    else:
        plan = planning.chui_plan(index, scope, rules, floor)
    goal = goal_of(query, floor, rules.with_units)
    deadline = started + (query.time_limit or math.inf)
    answer = run_plan(plan, scope.names, goal, deadline, index.lines, execution)
    return _keep_maximal(index, query, answer, execution) if query.kind == "maximal" else answer


def _least_of_top(index: Index, query: Query, banned: list[int]) -> int:
    """A utility that the top surely reaches, going by single items; 0 if they show nothing."""
    top, figures = query.count, index.figures
    if not top or top > (query.max_results or top) or query.kind == "maximal":
        return 0
    if (query.min_length or 1) > 1 or query.with_items:
        return 0
    utilities = np.where(figures["support"] >= (query.min_support or 1), figures["utility"], 0)
    utilities[banned] = 0
    best = np.argpartition(-utilities, min(2 * top, len(utilities) - 1))[: 2 * top]
    if query.kind == "closed":
        if query.max_length or query.min_bond or figures["losses"].any():
            return 0
        # An item's closure is worth at least as much, and items whose TWU differs share none.
        best = best[np.unique(figures["twu"][best], return_index=True)[1]]
    return int(np.sort(utilities[best])[-top]) if len(best) >= top else 0


def rules_of(query: Query, with_units: bool) -> Rules:
    min_length = min(query.min_length or 1, NO_LIMIT)
    if query.kind == "maximal":
        # A superset counts even if it fails the other filters, so they wait until the end.
        return Rules(UNDOMINATED, min_length, with_units=with_units)
    return Rules(
        CLOSED if query.kind == "closed" else ALL,
        min_length,
        min(query.max_length or NO_LIMIT, NO_LIMIT),
        query.min_support or 1,
        float(query.min_bond or 0),
        with_units,
    )


def goal_of(query: Query, floor: int, with_units: bool) -> Goal:
    limit = query.max_results or DEFAULT_MAX_RESULTS
    # Ties with the last of the top, and candidates for maximal, are held but not reported.
    roomy = max(limit, DEFAULT_MAX_RESULTS)
    if query.kind == "maximal":
        return Goal(floor, None, roomy, limit, with_units)
    if query.count is not None and query.count <= limit:
        return Goal(floor, query.count, roomy, limit, with_units, query.kind == "all")
    return Goal(floor, None, limit, limit, with_units)


def run_plan(
    plan: Plan,
    names: Sequence[str],
    goal: Goal,
    deadline: float,
    lines: int,
    execution: Execution,
) -> Answer:
    easy = lines * _SECONDS_PER_LINE
    if execution.cluster is None:
        on_threads = partial(ThreadedPass, plan, execution=execution, workers=[])
        outcome = search(on_threads, goal, plan.ceiling, deadline, easy)
    else:
        from streamminer.search.cluster import ClusterPass, connected

        with connected(execution.cluster, plan) as cluster:
            remotely = partial(ClusterPass, cluster, execution=execution)
            outcome = search(remotely, goal, plan.ceiling, deadline, easy)
    if outcome.found is None:
        return Answer(Itemsets.empty(), None, False, outcome.candidates)
    itemsets = in_order(outcome.found, names, goal.with_units, execution)
    return Answer(itemsets, outcome.threshold, outcome.complete, outcome.candidates)


def _keep_maximal(index: Index, query: Query, answer: Answer, execution: Execution) -> Answer:
    found, limit = answer.itemsets, query.max_results or DEFAULT_MAX_RESULTS
    keep = maximal_flags(found, execution)
    keep &= np.diff(found.offsets) <= (query.max_length or NO_LIMIT)
    keep &= found.supports >= (query.min_support or 1)
    maximal = found.take(np.flatnonzero(keep))
    if query.min_bond:
        maximal = maximal.take(np.flatnonzero(bonds(index, maximal, execution) >= query.min_bond))
    if min(len(maximal), query.top or NO_LIMIT) <= limit:
        return replace(answer, itemsets=maximal)
    # What is maximal depends on the threshold, so start again from the candidates above it.
    threshold = int(found.utilities[limit]) + 1
    fewer = found.head(int(np.count_nonzero(found.utilities >= threshold)))
    raised = Answer(fewer, threshold, False, answer.candidates)
    return _keep_maximal(index, query, raised, execution)
