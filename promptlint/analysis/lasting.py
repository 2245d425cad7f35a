"""Questions about the whole project, such as who calls a function, whose answers are kept between runs."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar

from promptlint.analysis.frames import Session
from promptlint.analysis.knowledge import Knowledge
from promptlint.analysis.modules import Modules, Scope
from promptlint.workspace.cache.results import STEP, Input

Subject = TypeVar("Subject", Scope, str)
T = TypeVar("T")
_QUESTIONS: dict[str, Callable[[Any, Session], object]] = {}


def lasting(find: Callable[[Subject, Session], T]) -> Callable[[Subject, Session], T]:
    """The function is given a session of its own. Its answer is plain data: no syntax, scopes or values."""
    question = f"{find.__module__.rpartition('.')[2]}.{find.__name__}"
    _QUESTIONS[question] = find

    @wraps(find)
    def ask(subject: Subject, session: Session) -> T:
        name = f":{subject}" if isinstance(subject, str) else "{1}:{0}".format(*subject.key)
        found: T = session.project.results.get((question, name), partial(answer, session.modules, session.knowledge))
        return found

    return ask


def step(name: tuple[object, ...], work: Callable[[], T], session: Session) -> T:
    """Keep a part of a larger result. The name holds all that the work depends on, besides the files that it reads."""
    solve = partial(answer, session.modules, session.knowledge)
    found: T = session.project.results.step((STEP, repr(name)), partial(session.modules.apart, work), solve)
    return found


def answer(modules: Modules, knowledge: Knowledge, key: Input) -> object:
    def work() -> object:
        line, _, name = key[1].partition(":")
        subject = modules.scope((name, int(line))) if line else name
        return _QUESTIONS[key[0]](subject, Session(modules, knowledge))

    return modules.apart(work)
