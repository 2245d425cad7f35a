"""Results kept between runs. They are only an optimisation: every output is the same without them."""
