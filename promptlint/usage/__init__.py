"""Usage logs: what was really sent, read and paid."""
