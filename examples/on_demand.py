"""Store a day's sales once, then ask about any store or span of time."""

import tempfile
from pathlib import Path

import streamminer

with tempfile.TemporaryDirectory() as state:
    with streamminer.Miner(window=500, state=state, key_by="store") as miner:
        miner.add(Path(__file__).with_name("sales.csv"))

    # A new miner on the same folder goes on from there.
    with streamminer.Miner(window=500, state=state, key_by="store") as miner:
        questions = {
            "The last 500 sales": {},
            "Riverside": {"key": "Riverside"},
            "Before 9:00": {"until": "2025-06-02T09:00:00Z"},
        }
        for title, scope in questions.items():
            best = miner.mine(top=1, min_length=3, **scope)[0]
            print(f"{title}: {' + '.join(best.items)}, worth {best.utility:.2f}")
