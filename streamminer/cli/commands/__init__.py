"""One module for each command, with `execute(operands, settings) -> exit status`."""
