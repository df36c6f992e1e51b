"""UP-Growth, CHUI-Miner and DAHU: arrays in, arrays out."""
