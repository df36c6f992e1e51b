"""Write a simulated stream to standard output, as JSON Lines or a CSV of line items."""

import argparse
import math
import os
import sys
from dataclasses import replace
from datetime import UTC, datetime

import msgspec

from streamminer.simulator.baskets import Baskets
from streamminer.simulator.clickstream import clickstream
from streamminer.simulator.shop import shop
from streamminer.simulator.simulation import Simulation

_ENDLESS_PROMOTION_AT = 3000


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    pieces = _simulation(options).stream(options.count, paced=options.rate is not None)
    for number, baskets in enumerate(pieces):
        sys.stdout.buffer.write(_encode(baskets, options.format, header=number == 0))
        sys.stdout.buffer.flush()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m streamminer.simulator", description=__doc__)
    add = parser.add_argument
    add("--scenario", choices=["shop", "clickstream"], default="shop")
    add("--format", choices=["transactions", "events", "csv"], default="transactions")
    add("--count", type=_count, help="baskets to write (default: no end)")
    add("--rate", type=_rate, help="baskets a second, dated now (default: flat out, fixed dates)")
    add("--seed", type=_count, default=1)
    add("--items", type=_count, default=0, help="widen the shop's range to this many products")
    add("--stores", type=_count, default=3, help="the shop's stores (default: 3)")
    add("--promotion-at", type=_count, help="the basket where it starts (default: midway)")
    return parser


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)


def _rate(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be a number above 0")
    return float(text)


def _simulation(options: argparse.Namespace) -> Simulation:
    scenario = shop(options.items, options.stores) if options.scenario == "shop" else clickstream()
    midway = options.count // 2 if options.count else _ENDLESS_PROMOTION_AT
    promotion_at = options.promotion_at or midway
    simulation = Simulation(scenario, options.seed, promotion_at, max(1, promotion_at // 4))
    if options.rate is None:
        return simulation
    return replace(simulation, rate=options.rate, start_time=datetime.now(UTC))


def _encode(baskets: Baskets, form: str, header: bool) -> bytes:
    if form == "csv":
        table = baskets.to_frame().write_csv(
            include_header=header, datetime_format="%F %T", float_precision=2
        )
        return table.encode()
    messages = baskets.to_events() if form == "events" else baskets.to_transactions()
    return msgspec.json.Encoder().encode_lines(messages)


if __name__ == "__main__":
    try:
        main()
    except (BrokenPipeError, KeyboardInterrupt):
        # Python flushes once more as it exits, which would fail again on a closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
