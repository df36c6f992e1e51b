"""Which settings may differ from the last writer's, and what each change entails."""

import logging
from typing import Any

import msgspec
import numpy as np

from streamminer.model.errors import InputError
from streamminer.model.input_options import MEANING
from streamminer.model.times import EARLIEST
from streamminer.store.baskets import save_baskets, stored_baskets
from streamminer.store.database import Database
from streamminer.store.idle_keys import count_with_idle, wake_idle_keys
from streamminer.store.log import Log
from streamminer.store.marks import Checkpoint, Head, Progress, Settings
from streamminer.store.packing import places_used
from streamminer.store.sightings import restamp_sightings
from streamminer.windows.dedupe import parse_reach
from streamminer.windows.key_limit import check_key_count
from streamminer.windows.ledger import Ledger, StreamState
from streamminer.windows.plan import Grid, Plan
from streamminer.windows.record import NEVER

log = logging.getLogger(__name__)


def check_compatible(database: Database, old: Settings, new: Settings) -> None:
    """Refuse settings that the stored data cannot go on with. It writes nothing."""
    head = database.get("head", Head) or Head()
    if head.priced is False and new.input.profits:
        raise InputError(
            f"the transactions in {database.folder} count 1 a unit, and --profits would mix money "
            "with them; leave it out, or give a new --state folder"
        )
    if head.intake.serial or head.open_baskets:
        _check_meaning(database, old, new)
        _check_decimals(database, old.plan, new.plan.decimals)
        if old.plan.lets_keys_go and not new.plan.lets_keys_go:
            checkpoint = database.get("checkpoint", Checkpoint) or Checkpoint()
            check_key_count(count_with_idle(database, checkpoint.stream))
        if new.plan.window.span and head.intake.newest == NEVER:
            raise InputError(
                f"the transactions in {database.folder} have no times, so --window must be a count"
            )


def carry_over(database: Database, old: Settings, new: Settings) -> None:
    """Within a transaction: fit the stored state to compatible settings."""
    head = database.get("head", Head) or Head()
    _drop_decimals(database, old.plan.decimals - new.plan.decimals)
    before, after = parse_reach(old.dedupe), parse_reach(new.dedupe)
    if after and (not before or bool(before.span) != bool(after.span)):
        restamp_sightings(database, head.intake, by_time=bool(after.span))
    rules = [msgspec.structs.replace(s.plan, decimals=0) for s in (old, new)]
    if rules[0] == rules[1] and old.queries == new.queries:
        return
    checkpoint = database.get("checkpoint", Checkpoint) or Checkpoint()
    if rules[0] != rules[1]:
        _replan(database, checkpoint.stream, old.plan, new.plan)
    if (old.plan.window, old.queries) != (new.plan.window, new.queries):
        for key in checkpoint.stream.keys:
            key.unpublished = key.count > 0
    database.put("checkpoint", checkpoint)


def _check_meaning(database: Database, old: Settings, new: Settings) -> None:
    for name in MEANING:
        before, after = getattr(old.input, name), getattr(new.input, name)
        if before != after and not (name == "decimals" and after < before):
            raise InputError(
                f"{database.folder} was written {_spell(name, before)}, and going on "
                f"{_spell(name, after)} would change what its data means; "
                "keep that setting, or give a new --state folder"
            )


def _spell(name: str, value: Any) -> str:
    flag = f"--{name.replace('_', '-')}"
    if value is None or isinstance(value, bool):
        return f"with {flag}" if value else f"without {flag}"
    return f"with {flag} {value}"


def _check_decimals(database: Database, old: Plan, decimals: int) -> None:
    if decimals == old.decimals:
        return
    baskets = stored_baskets(database)
    amounts = np.array([units for basket in baskets for units in basket.utilities], np.int64)
    needed = max(Log(database, old).places_used(), places_used(amounts, old.decimals))
    if needed > decimals:
        raise InputError(
            f"--decimals {decimals} would round amounts in {database.folder}, which use {needed} "
            f"decimals; give --decimals {needed} or more, or a new --state folder"
        )


def _drop_decimals(database: Database, places: int) -> None:
    """Records are divided as they are read; only open baskets are rewritten."""
    for basket in stored_baskets(database) if places else ():
        basket.utilities = [units // 10**places for units in basket.utilities]
        save_baskets(database, {basket.number: basket})


def _replan(database: Database, state: StreamState, old: Plan, new: Plan) -> None:
    """New windows apply from the checkpoint on. The past is not published again."""
    if old.every != new.every:
        is_timed = new.every.span and state.clock != NEVER
        passed = max(state.clock, EARLIEST) - new.grace
        state.closed = Grid(new).floor(passed) if is_timed else None
    # Only now, as the new windows' reach depends on `closed`.
    floor = Ledger(new, state).floor(state.keys[0]) if new.lets_keys_go else NEVER
    wake_idle_keys(database, state, floor)
    if (old.window, old.every) != (new.window, new.every):
        state.overdue, state.revise_at = [], None
        for key in state.keys:
            key.showing = False
    if old.window != new.window and Log(database, old).trimmed().records:
        log.warning("the new window starts with only what --retain has kept")
    progress = database.get("progress", Progress) or Progress()
    progress.cursor = msgspec.structs.replace(progress.cursor, index=None)
    database.put("progress", progress)
