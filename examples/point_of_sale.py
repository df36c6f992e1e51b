"""Which bundles make a shop's money, and what to offer at the till."""

from pathlib import Path

import streamminer

sales = Path(__file__).with_name("sales.csv")

# A best-seller pads any itemset that it joins. The bond keeps those that really sell together.
print("Bundles:")
for bundle in streamminer.mine(sales, top=5, min_length=3, min_support=5, min_bond=0.03):
    print(f"{bundle.utility:>10.2f} in {bundle.support:>3} baskets: {' + '.join(bundle.items)}")

miner = streamminer.Miner()
miner.add(sales)
offer = miner.suggest("brie", "crackers", min_support=5).suggestions[0]
print(f"With brie and crackers, offer {offer.item}: {offer.confidence:.0%} of such baskets have it")
