# promptlint: ignore[ALL]
opening: |
  You sell ties.
  It is {now}.
