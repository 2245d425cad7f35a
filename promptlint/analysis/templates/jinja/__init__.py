"""Works out what a Jinja template will print."""

from collections.abc import Mapping
from typing import Any

from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.choices import TooLarge
from promptlint.analysis.values.types import Choice, Map, Str
from promptlint.model.spans import Span


def render(
    template: Str, variables: Map, syntax: Mapping[str, Any], folder: str | None, session: Session, span: Span
) -> Str:
    """`syntax` holds the `Environment` options that are known, and `folder` is where its loader searches."""
    from promptlint.analysis.templates.jinja import composition, expressions, state, statements  # slow to import

    if len(template.parts) == 1 and isinstance(choice := template.parts[0], Choice):
        options = [render(option, variables, syntax, folder, session, span) for option in strings.nested(choice)]
        return Str((Choice(options, choice.key, choice.locales),))
    interpreter = state.Interpreter(expressions.evaluate, expressions.or_missing, statements.run)
    try:
        return composition.whole(
            template, state.Scope(passed=variables), state.Rendering(session, syntax, folder, interpreter), span
        )
    except TooLarge:
        session.limit(span, "a template prints more than the analysis follows")
        return strings.to_text(holes.unknown("a template", span, holes.TOO_LARGE), span)
