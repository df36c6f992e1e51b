"""CHUI-Miner: a depth-first search over EU-Lists, one pass to a file."""
