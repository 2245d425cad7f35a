"""Amounts of dollars, as findings and reports write them."""


def dollars(amount: float) -> str:
    """Whole dollars from $100, and enough places below a cent to show that it is not nothing."""
    size = abs(amount)
    places = 0 if size >= 100 or not size else 2 if size >= 0.01 else 4
    return f"{'-' if amount < 0 else ''}${size:,.{places}f}"


def dollar_range(low: float, high: float) -> str:
    if dollars(low) == dollars(high):
        return dollars(low)
    return f"{dollars(low)} to {dollars(high)}" if low < 0 else f"{dollars(low)}-{dollars(high)[1:]}"
