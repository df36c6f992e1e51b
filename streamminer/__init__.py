"""Exact high-utility itemset mining on live streams of transactions."""
