"""What the names in a file stand for."""

from dataclasses import dataclass, field

THIS = "this"


class Variables:
    """The variables of one function or lambda, block by block."""

    def __init__(self, around: "Variables | None" = None) -> None:
        self.around = around
        self.blocks: list[dict[str, str]] = [{}]
        self.assigned_outside: set[str] = set()
        self.functions: set[str] = set()  # the variables that are seen to hold something to call
        self.writers: set[str] = set()  # those that hold a `StringWriter`
        self._counts: dict[str, int] = {}

    def declare(self, name: str, is_parameter: bool = False) -> str:
        """The variable's name in the IR, where a function has one scope."""
        count = self._counts.get(name, 0) + 1
        if not is_parameter and self.around and (hidden := self.around.find(name)):
            count = max(count, int(hidden.partition("#")[2] or 1) + 1)
        self._counts[name] = count
        unique = self.blocks[-1][name] = name if count == 1 else f"{name}#{count}"
        return unique

    def find(self, name: str) -> str | None:
        return self.own(name) or (self.around.find(name) if self.around else None)

    def own(self, name: str) -> str | None:
        for block in reversed(self.blocks):
            if name in block:
                return block[name]
        return None

    def holds_function(self, name: str) -> bool:
        if self.own(name):
            return name in self.functions
        return self.around is not None and self.around.holds_function(name)


@dataclass
class Members:
    """What a class declares. Fields and methods are two namespaces; each name says whether it is static."""

    path: tuple[str, ...]  # the names that lead to the class
    fields: dict[str, bool] = field(default_factory=dict)  # and nested classes
    methods: dict[str, bool] = field(default_factory=dict)
    classes: set[str] = field(default_factory=set)
    extensions: set[str] = field(default_factory=set)  # methods that take what they are called on as an argument
    has_bases: bool = False
    instance: str | None = None  # the variable that holds its object, in the code that is being lowered
