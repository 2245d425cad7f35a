"""Prompt templates of LangChain and LlamaIndex, and the chains that pipe them into a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from promptlint.analysis.libraries import roles, template_engines
from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import placeholders
from promptlint.analysis.values import holes, mappings, sequences, strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    Function,
    Key,
    Lazy,
    Map,
    Modelled,
    Opaque,
    Seq,
    Splice,
    Str,
    Value,
    force,
)
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

_FORMATS = ("format", "format_messages", "format_prompt", "invoke", "ainvoke", "aformat_messages", "aformat")
_UNCHANGED = ("with_config", "with_retry", "with_fallbacks", "with_types", "to_messages", "to_string")


@dataclass(eq=False, slots=True)
class Placeholder(Modelled):
    name: str


@dataclass(eq=False, slots=True)
class PromptTemplate(Modelled):
    """A template of text (a `Str`) or of messages (a `Seq`), and the model that it is piped into, if any."""

    template: Value
    notation: str
    given: Map
    session: Session
    model: Value | None = None
    steps: Map | None = None  # ahead of it in a chain, each to work out one variable
    varies = True

    def method(self, name: str, arguments: Arguments) -> Value | None:
        if name in ("partial", "partial_format"):
            return replace(self, given=mappings.merge([self.given, mappings.of_keywords(arguments)], arguments.span))
        if name == "pipe":
            return joined(self, arguments.get(0) or NONE, arguments.span)
        if name in _FORMATS and self.model is None:
            return self.filled(
                mappings.merge([arguments.get(0) or NONE, mappings.of_keywords(arguments)], arguments.span)
            )
        return self if name in _UNCHANGED else None

    def rewritten(self, change: Callable[[Value], Value]) -> Value:
        return replace(self, template=change(self.template), given=mappings.as_map(change(self.given), self.given.span))

    def filled(self, variables: Map) -> Value:
        span = variables.span
        given = {name: Lazy(partial(self._called, entry, span)) for name, entry in self.given.entries.items()}
        if self.steps:
            steps = self.steps.entries.items()
            variables = Map({key: Lazy(partial(_step, str(key), one, self.session, span)) for key, one in steps}, span)
        variables = mappings.merge([replace(self.given, entries=given), variables], span)
        if isinstance(self.template, Seq):
            return sequences.map_items(self.template, lambda item: self._message(item, variables), span)
        return self._text(self.template, variables)

    def _called(self, entry: Value | Lazy, span: Span) -> Value:
        """A callable partial runs on every format."""
        value = force(entry)
        is_callable = isinstance(value, Function) or (
            isinstance(value, Opaque) and value.foreign and not value.foreign.call
        )
        return (
            self.session.call(value, Arguments(span, label=getattr(value, "label", "a partial")))
            if is_callable
            else value
        )

    def _text(self, template: Value, variables: Map) -> Value:
        span = variables.span

        def of(option: Value) -> Value:
            if isinstance(option, Seq):
                return sequences.map_items(option, lambda block: Seq([self._text(block, variables)]), span)
            if isinstance(option, Map) and "text" in option.entries:
                return replace(
                    option, entries={**option.entries, "text": self._text(force(option.entries["text"]), variables)}
                )
            if isinstance(option, PromptTemplate):
                return option.filled(variables)
            if not isinstance(option, Str):
                return option
            if self.notation == "mustache":
                from promptlint.analysis.templates import mustache

                return mustache.render(option, variables, self.session, span)
            if self.notation == "jinja2":
                return template_engines.render(option, variables, {}, None, self.session, span)
            return placeholders.fill(option, variables, self.session)

        return each_option(template, of)

    def _message(self, item: Value, variables: Map) -> Seq:
        span = variables.span
        if isinstance(item, Seq) and item.items and len(item.items) == 2:
            role, content = item.items
            if strings.known_text(role) == "placeholder":
                item = Placeholder((strings.known_text(content) or "").strip("{}"))
            else:
                return Seq([_message(role, self._text(content, variables), _span_of(content, span))])
        if isinstance(item, Placeholder):
            turns = self.session.subscript(variables, strings.literal(item.name, span), span)
            return Seq(
                [Splice(holes.source(Kind.HISTORY, item.name, span))]
                if holes.is_unknown(turns)
                else sequences.inlined(turns)
            )
        if isinstance(item, PromptTemplate):
            return sequences.as_seq(item.filled(variables))
        if isinstance(item, Str):
            return Seq([_message(strings.literal("user", span), self._text(item, variables), _span_of(item, span))])
        if isinstance(item, Map) and (self.notation == "llama" or not item.is_object):
            return Seq(
                [replace(item, entries={**item.entries, "content": self._text(item.get("content") or NONE, variables)})]
            )
        return Seq([item])


def _span_of(text: Value, fallback: Span) -> Span:
    pieces = list(strings.texts_in(text)) if isinstance(text, Str) else []
    return strings.span_of(pieces) if pieces else fallback


def _message(role: Value, content: Value, span: Span) -> Map:
    entries: dict[Key, Value | Lazy] = {"role": role, "content": content}
    return Map(entries, span)


def joined(left: Value, right: Value, span: Span) -> Value:
    """`prompt | model`, or `prompt + more`."""
    if isinstance(left, Map) and isinstance(right, PromptTemplate):
        return replace(right, steps=left)
    if not isinstance(left, PromptTemplate):
        return right
    if left.model is not None:
        return left
    if isinstance(right, PromptTemplate | Seq | Map | Str) and isinstance(left.template, Seq):
        more = right if isinstance(right, Seq) and not right.is_tuple else Seq([right])
        return replace(left, template=sequences.concat(left.template, more))
    return replace(left, model=right)


def _step(name: str, step: Value | Lazy, session: Session, span: Span) -> Value:
    """What a function, a retriever or a pass-through makes of the chain's input."""
    value, given = force(step), holes.source(Kind.INPUT, name, span, f"`{name}` comes from the chain's input")
    if isinstance(value, Function):
        return session.call(value, Arguments(span, [holes.unknown("the input", span)], label=name))
    spelled = f"{value.label} {value.foreign.name if value.foreign else ''}" if isinstance(value, Opaque) else ""
    if "retriever" in spelled.lower():
        return holes.source(Kind.RETRIEVAL, name, span)
    return given if "RunnablePassthrough" in spelled else session.knowledge.named(holes.unknown(name, span), name, span)


def construct(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    if not qualified.startswith(("langchain", "llama_index")):
        return None
    *_, owner, name = qualified.split(".")
    kind, span = (owner if name.startswith("from_") else name), arguments.span
    if kind == "MessagesPlaceholder":
        return Placeholder(strings.known_text(arguments.get(0, "variable_name")) or "messages")
    if kind == "create_stuff_documents_chain" and isinstance(prompt := arguments.get(1, "prompt"), PromptTemplate):
        return replace(prompt, model=arguments.get(0, "llm") or NONE)
    if kind == "create_retrieval_chain" and isinstance(chain := arguments.get(1, "combine_docs_chain"), PromptTemplate):
        found = Map({"context": holes.source(Kind.RETRIEVAL, "context", span, "the retriever fills `context`")}, span)
        return replace(chain, given=mappings.merge([chain.given, found], span))
    if kind == "RunnableWithMessageHistory" and isinstance(chain := arguments.get(0, "runnable"), PromptTemplate):
        return chain  # it fills the placeholder, which stands for a history as it is
    if kind == "LLMChain" and isinstance(prompt := arguments.get(None, "prompt"), PromptTemplate):
        return replace(prompt, model=arguments.get(None, "llm") or NONE)
    if not kind.endswith("PromptTemplate") or kind.startswith("FewShot"):
        return None
    keywords = ("template", "messages", "prompt", "message_templates", "template_str")
    template = arguments.get(0, next((key for key in keywords if key in arguments.keywords), "")) or NONE
    if role := roles.role_of_class(kind.removesuffix("PromptTemplate"), session.knowledge):
        template = Seq([Seq([strings.literal(role, span), template], is_tuple=True)])
    elif kind == "ChatPromptTemplate":
        template = Seq([template]) if name == "from_template" else sequences.as_seq(template)
    default = "jinja2" if kind == "RichPromptTemplate" else "llama" if qualified.startswith("llama") else "f-string"
    notation = strings.known_text(arguments.get(None, "template_format")) or default
    return PromptTemplate(
        template, notation, mappings.as_map(arguments.get(None, "partial_variables") or NONE, span), session
    )
