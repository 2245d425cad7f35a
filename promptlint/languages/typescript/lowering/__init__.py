"""From a syntax tree to the IR. Each module here handles some kinds of node."""
