"""The live structures: running TWU, the ranking, the EU-Lists and the UP-Tree."""
