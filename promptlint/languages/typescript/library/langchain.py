"""LangChain.js, in the terms of the shared model of LangChain: names in snake case, and keywords for a record."""

from dataclasses import replace
from functools import reduce

from promptlint.analysis.knowledge.knowledge import in_package, snake_case
from promptlint.analysis.libraries import prompt_templates, roles
from promptlint.analysis.libraries.prompt_templates import PromptTemplate
from promptlint.analysis.protocols import Session
from promptlint.analysis.values import mappings
from promptlint.analysis.values.types import NONE, Arguments, Map, Modelled, Seq, Value


def call(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    if not in_package(qualified, ("@langchain", "langchain")):
        return None
    owner, name = qualified.split(".")[-2:] if "." in qualified else ("", "")
    if (owner, name) == ("RunnableSequence", "from") and isinstance(steps := arguments.get(0), Seq) and steps.items:
        chain = reduce(lambda left, right: prompt_templates.joined(left, right, arguments.span), steps.items)
        return chain if isinstance(chain, PromptTemplate) else None
    if roles.role_of_class(name, session.knowledge):
        return roles.message_from(name, _with_keywords(arguments), session.knowledge, is_own=False)
    if "PromptTemplate" in owner + name or name == "MessagesPlaceholder":
        spelled = f"langchain.{owner}.{snake_case(name) if name.startswith('from') else name}"
        return prompt_templates.construct(spelled, _with_keywords(arguments), session)
    return None


def method(receiver: Modelled, name: str, arguments: Arguments) -> Value | None:
    if not isinstance(receiver, PromptTemplate):
        return None
    if name == "partial":
        return receiver.method(
            name, mappings.as_keywords(mappings.as_map(arguments.get(0) or NONE, arguments.span), arguments)
        )
    return receiver.method(snake_case(name).removesuffix("_value"), arguments)


def _with_keywords(arguments: Arguments) -> Arguments:
    """`f(a, {someOption: b})` as `f(a, some_option=b)`."""
    options = arguments.get(len(arguments.positional) - 1) if arguments.positional else None
    if not isinstance(options, Map):
        return arguments
    names = {snake_case(str(key)): key for key in options.entries}
    return replace(
        arguments,
        positional=arguments.positional[:-1],
        keywords={name: options.entries[key] for name, key in names.items()},
        spans={**arguments.spans, **{name: options.span_of(key) for name, key in names.items()}},
    )
