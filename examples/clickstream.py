"""Single clicks in, the most valuable sets of pages out, as a winter sale starts."""

import streamminer
from streamminer.simulator.clickstream import clickstream
from streamminer.simulator.simulation import Simulation

site = Simulation(clickstream(), promotion_at=2000, promotion_ramp=500, rate=1)
# A visitor's clicks become one basket after a minute without another.
miner = streamminer.Miner(window="30m", events=True, transaction="visitor", item="page", gap="1m")

for visits in range(0, 4000, 1000):
    miner.add(site.baskets(1000, start=visits).to_events())
    best = miner.mine(top=1, min_length=3)[0]
    print(f"After {visits + 1000} visits: {' '.join(best.items)} earned {best.utility}")
