"""Libraries whose requests are put together by chains of calls and by annotations, as rows describe them."""
