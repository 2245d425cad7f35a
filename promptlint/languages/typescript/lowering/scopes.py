"""Block scopes. The IR has one scope a function, so a variable that would clash with another gets a number."""

from __future__ import annotations

from itertools import count


class Scope:
    __slots__ = ("depth", "function", "names", "outer", "parent", "read", "records", "taken", "temporaries")

    def __init__(self, parent: Scope | None = None, is_function: bool = False) -> None:
        self.parent = parent
        self.function: Scope = self if is_function or parent is None else parent.function
        self.depth: int = parent.depth + is_function if parent else 0
        self.names: dict[str, str] = {}  # as written, and in the IR
        self.read: set[str] = set()  # those of them that its own function has read so far
        # Of a function's outermost scope:
        self.taken: set[str] = set()
        self.outer: set[str] = set()
        self.records: set[str] = set()  # its variables that are declared with an object literal
        self.temporaries = 0

    def declare(self, name: str) -> str:
        if name not in self.names:
            taken, hidden = self.function.taken, None if self is self.function else self.owner(name)
            unique, numbers = name, count(2)
            while unique in taken or (hidden and unique == hidden.names[name]):
                unique = f"{name}#{next(numbers)}"
            taken.add(unique)
            self.names[name] = unique
        return self.names[name]

    def owner(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope and name not in scope.names:
            scope = scope.parent
        return scope

    def reading(self, name: str) -> str:
        if not (owner := self.owner(name)):
            return name
        if owner.function is self.function or name == "this":
            owner.read.add(name)
        return owner.names[name]

    def writing(self, name: str) -> str:
        if not (owner := self.owner(name)):
            return name
        if owner.function is not self.function:
            self.function.outer.add(owner.names[name])
        return owner.names[name]

    def is_outer_record(self, variable: str) -> bool:
        owner = self.owner(variable.partition("#")[0])
        return owner is not None and owner.function is not self.function and variable in owner.function.records

    def temporary(self) -> str:
        """The depth keeps it apart from those of the functions around it, which a closure may read."""
        self.function.temporaries += 1
        return f"${self.function.temporaries}#{self.depth}"
