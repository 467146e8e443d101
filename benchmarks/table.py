"""Markdown tables, printed a row at a time as the figures come in."""


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*names):
    print_row(*names)
    print_row(*["---"] * len(names))
