"""Names and transactions to send."""

HOSTILE_NAMES = [
    "<img src=x onerror=window.hacked=1>",
    "</script><script>window.hacked=1</script>",
    '"><svg onload=window.hacked=1>',
    "<!--<script>",
    "__proto__",
    "constructor",
    "${window.hacked=1} $main",
    "=1+1",
]


def basket(key=None, **utilities):
    lines = [{"item": item, "utility": utility} for item, utility in utilities.items()]
    return {"items": lines} if key is None else {"items": lines, "key": key}
