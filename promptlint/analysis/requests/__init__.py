"""From the values at a site to layouts."""
