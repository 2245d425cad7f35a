"""Prompts that show by their role, where no SDK call is in sight: system messages, and the lists that hold them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.knowledge.knowledge import Knowledge, snake_case
from promptlint.analysis.libraries import roles
from promptlint.analysis.libraries.prompt_templates import PromptTemplate
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.request import Argument, Request
from promptlint.analysis.sites.senders import sends
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values import holes, mappings
from promptlint.analysis.values.types import Map, Seq, Value, force
from promptlint.ir import nodes, shapes, writes
from promptlint.ir.names import Outside
from promptlint.ir.scopes import File, Scope

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session

_LISTS = (nodes.List, nodes.Spread, nodes.Conditional)
_LABEL = 20  # characters; with a mere label for its text, a pair is one of a field's choices


def find(file: File, reach: Reach) -> Iterator[Site]:
    knowledge = reach.knowledge
    for message in dict.fromkeys(_system_messages(file, knowledge)):
        yield from _carrying(message, file, reach, follow_name=True)
    for holder in file.keys.get("messages", ()):
        call = holder if isinstance(holder, nodes.Call) else _given_to(holder, file)
        if call and (given := shapes.entries_of(holder).get("messages")) and sends(call, reach):
            yield Site(call, file.scope_of(call), Tier.SENT, partial(_sent, call, given, False))
        elif isinstance(holder, nodes.Record) and "custom_id" in shapes.entries_of(holder.parent):  # a line of a batch
            turns = shapes.entries_of(holder)["messages"]
            yield Site(turns, file.scope_of(holder), Tier.SENT, partial(_sent, turns, turns, False))
    for message in _messages_of_class("user", file, knowledge):
        if isinstance(listed := message.parent, nodes.List) and listed.items[0] is message:
            if isinstance(sent := listed.parent, nodes.Call) and sends(sent, reach):
                yield Site(sent, file.scope_of(sent), Tier.SENT, partial(_sent, sent, listed, False))
    for name in knowledge.words["template-formats"]:
        for field in file.fields.get(name, ()):
            kinds = (one.name for one in reach.names.meanings(field.owner) if isinstance(one, Outside))
            if (call := shapes.call_of(field)) and any(knowledge.matches("chat-templates", one) for one in kinds):
                yield Site(call, file.scope_of(call), Tier.SENT, partial(_formatted, call))


def _given_to(record: nodes.Node, file: File) -> nodes.Call | None:
    """The call whose options a record holds: as its argument, or spread from a variable."""
    parent = record.parent
    if not isinstance(record, nodes.Record):
        return None
    if isinstance(parent, nodes.Call):
        return parent if record in parent.positional or (None, record) in parent.keywords else None
    uses = _later_uses(shapes.dotted(parent.target), record, file) if isinstance(parent, nodes.Assign) else []
    return next(
        (use.parent for use in uses if isinstance(use.parent, nodes.Call) and (None, use) in use.parent.keywords), None
    )


def _messages_of_class(role: str, file: File, knowledge: Knowledge) -> Iterator[nodes.Call]:
    for table in (file.names, file.fields):
        for name, mentions in table.items():
            if not name.endswith(("Message", "Template")) and name not in knowledge.sinks_by_word:
                continue
            has_role = roles.role_of_class(name.replace("PromptTemplate", ""), knowledge) == role
            for mention in mentions:
                factory = mention.parent if isinstance(mention.parent, nodes.Field) else mention
                if (call := shapes.call_of(factory)) is None:
                    continue
                first = call.positional[0] if len(call.positional) > 1 and factory is mention else None
                if (
                    has_role
                    or roles.role_of_factory(shapes.dotted(factory)) == role
                    or (first and _role(first) == role)
                ):
                    yield call


def _system_messages(file: File, knowledge: Knowledge) -> Iterator[nodes.Expression]:
    for holder in file.keys.get("role", ()):
        if (role := shapes.entries_of(holder).get("role")) and _role(role) == "system":
            yield holder
    yield from _messages_of_class("system", file, knowledge)
    for word in (*file.words.get("system", ()), *file.words.get("developer", ())):
        pair = word.parent
        if isinstance(pair, nodes.List) and len(pair.items) == 2 and pair.items[0] is word:
            if isinstance(listed := pair.parent, nodes.List) and (
                _has_user_pair(listed) or any("Prompt" in one for one in file.names)
            ):
                yield pair


def _role(node: nodes.Node) -> str:
    if (text := shapes.text_of(node)) is not None:
        return roles.role_named(text)
    name = shapes.dotted(node).removesuffix(".value").rpartition(".")[2].lower()
    return "system" if "system" in name or "developer" in name else ""


def _has_user_pair(listed: nodes.List) -> bool:
    for pair in listed.items:
        if isinstance(pair, nodes.List) and len(pair.items) == 2 and _role(pair.items[0]) == "user":
            text = (
                pair.items[1].positional[0]
                if isinstance(pair.items[1], nodes.Call) and pair.items[1].positional
                else pair.items[1]
            )
            if len(shapes.text_of(text) or "?" * (_LABEL + 1)) > _LABEL or "{" in (shapes.text_of(text) or ""):
                return True
    return False


def _whole_list(node: nodes.Node) -> tuple[nodes.Expression, bool]:
    """The largest expression that only puts lists together around a node, and whether a list is among them."""
    in_list = False
    while isinstance(parent := node.parent, _LISTS) or (isinstance(parent, nodes.Operator) and parent.operator == "+"):
        if isinstance(parent.parent, nodes.Assign) and shapes.is_augmented(parent.parent):
            break
        if isinstance(parent, nodes.List) and parent.is_tuple and isinstance(parent.parent, nodes.Return):
            if in_list or isinstance(node, nodes.Name):
                break  # the list is one of several results
        node, in_list = parent, in_list or (isinstance(parent, nodes.List) and not parent.is_tuple)
    assert isinstance(node, nodes.Expression)
    return node, in_list


def _carrying(message: nodes.Expression, file: File, reach: Reach, follow_name: bool) -> Iterator[Site]:
    """The sites that show where a system message goes."""
    (whole, in_list), scope = _whole_list(message), file.scope_of(message)
    parent, knowledge = whole.parent, reach.knowledge
    if variable := _receiving_variable(whole, in_list, file):
        yield _held_in(variable, message, file, reach)
    elif in_list and not _is_update(whole):
        if not isinstance(parent, nodes.Call):
            yield Site(whole, scope, Tier.ROLE, partial(_sent, whole, whole, True))
        elif "PromptTemplate" in shapes.dotted(parent.callee):
            yield Site(parent, scope, Tier.ROLE, partial(_template, parent))
        elif not knowledge.is_keeper(shapes.dotted(parent.callee)):
            yield Site(parent, scope, Tier.SENT, partial(_sent, parent, whole, True))
    elif follow_name and (listed := _later_listed(whole, file)):
        for later in listed:
            yield from _carrying(later, file, reach, follow_name=False)
    elif follow_name and (assumption := _lone_assumption(whole, scope.named, knowledge)) is not None:
        yield Site(whole, scope, Tier.ROLE, partial(_lone, whole, assumption))


def _is_update(listed: nodes.Node) -> bool:
    """A graph's node returns what is to be added to the messages, so one that it returns alone is a later one."""
    record = listed.parent
    is_alone = isinstance(listed, nodes.List) and len(listed.items) == 1
    return is_alone and isinstance(record.parent, nodes.Return) and list(shapes.entries_of(record)) == ["messages"]


def _receiving_variable(node: nodes.Node, in_list: bool, file: File) -> str | None:
    parent, target = node.parent, None
    if isinstance(parent, nodes.Call) and isinstance(parent.callee, nodes.Field):
        target = parent.callee.owner if file.syntax.mutators.get(parent.callee.name) == "grow" else None
    elif in_list and isinstance(store := parent.parent if isinstance(parent, nodes.Operator) else parent, nodes.Assign):
        target = store.target
    path = target and writes.path_of(target)
    return path.variable if path and not path.hops else None


def _later_uses(variable: str, origin: nodes.Node, file: File) -> list[nodes.Expression]:
    end, scope = shapes.statement_of(origin).span[3:], file.scope_of(origin)
    root, _, field = variable.partition(".")
    uses: list[nodes.Expression] = [*(file.fields.get(field, ()) if field else file.names.get(root, ()))]
    later = [use for use in uses if use.span[1:3] >= end and shapes.dotted(use) == shapes.plain(variable)]
    return sorted((use for use in later if file.scope_of(use) is scope), key=lambda use: use.span)


def _later_listed(node: nodes.Node, file: File) -> list[nodes.Expression]:
    """Where a message that is kept in a variable joins a list."""
    if not (isinstance(store := node.parent, nodes.Assign) and isinstance(store.target, nodes.Name)):
        return []
    later = _later_uses(store.target.name, node, file)
    return [one for one in later if isinstance(one.parent, nodes.List) or _receiving_variable(one, False, file)]


def _held_in(variable: str, message: nodes.Expression, file: File, reach: Reach) -> Site:
    """A list in a variable is read where it is sent, else where it is returned, else at the end."""
    scope, returned = file.scope_of(message), None
    for use in _later_uses(variable, message, file):
        whole = _whole_list(use)[0]
        call = whole.parent.parent if isinstance(whole.parent, nodes.Record) else whole.parent
        if isinstance(call, nodes.Call) and "PromptTemplate" in shapes.dotted(call.callee):
            return Site(call, scope, Tier.ROLE, partial(_template, call))
        if isinstance(call, nodes.Call) and sends(call, reach):
            return Site(call, scope, Tier.SENT, partial(_sent, call, whole, True))
        if isinstance(whole.parent, nodes.Record) and "model" in shapes.entries_of(whole.parent):
            return Site(whole, scope, Tier.ROLE, partial(_sent, whole, whole, True))
        if isinstance(shapes.statement_of(use), nodes.Return) and not isinstance(use.parent, nodes.Index | nodes.Field):
            returned = Site(whole, scope, Tier.ROLE, partial(_sent, whole, whole, True))
    return returned or Site(message, scope, Tier.ROLE, partial(_at_end, message, variable))


def _lone_assumption(message: nodes.Node, function: Scope, knowledge: Knowledge) -> str | None:
    """What must be assumed for a lone system message to be the leading one; None if it looks like a later one."""
    parent, name = message.parent, function.name.lower()
    is_named = "system" in name or "prompt" in name
    match parent:
        case nodes.Assign(target=nodes.Index(key=nodes.Constant(value=0))):
            return ""
        case nodes.Assign() if "system" in shapes.dotted(parent.target).lower():
            return ""
        case nodes.Return() if is_named:
            return ""
    keys = (key.lower() for key, value in shapes.entries_of(parent).items() if value is message)
    if isinstance(parent, nodes.Call) and any("system" in key or "prompt" in key for key in keys):
        return ""
    return "this system message opens the conversation" if is_named or knowledge.matches("starters", name) else None


def _sent(site: nodes.Expression, messages: nodes.Expression, needs_system: bool, session: Session) -> Request:
    request = _request(site, session.evaluate(messages), messages, session)
    request.needs_system = needs_system
    if isinstance(site, nodes.Call) and site is not messages:
        request.callee = shapes.dotted(site.callee)
        options = options_of_call(site, session)
        add_siblings(request, options, session)
        if isinstance(messages.parent, nodes.Record) and "messages" in options.entries:
            request.messages = [Argument(options.entries["messages"], messages.span)]
    elif isinstance(record := messages.parent, nodes.Record) and "model" in shapes.entries_of(record):
        add_siblings(
            request, mappings.as_map(session.evaluate(record), record.span), session
        )  # a body, or a batch line
    elif isinstance(messages, nodes.List) and len(messages.items) == 1:
        request.reach = "system"  # a list of one message is part of a request, not the whole of it
    return request


def options_of_call(call: nodes.Call, session: Session) -> Map:
    """What a call is given by name, as keywords or in a record."""
    from promptlint.analysis.evaluate import expressions, positions

    arguments = expressions.arguments_of(call, positions.at(call, session))
    keywords = mappings.of_keywords(arguments)
    has_record = call.positional and isinstance(call.positional[-1], nodes.Record) and not arguments.more_positional
    return mappings.merge([force(arguments.positional[-1]), keywords], call.span) if has_record else keywords


def add_siblings(request: Request, options: Map, session: Session) -> None:
    """What the other arguments of a call say of its prompt."""
    words, given = session.knowledge.words, by_plain_name(options)
    request.model = next((given[name] for name in words["model-names"] if name in given), None)
    request.tools = [given["tools"]] if "tools" in given else []
    request.system = [given[name] for name in (*words["system-names"], *words["generic-system-names"]) if name in given]


def by_plain_name(options: Map) -> dict[str, Argument]:
    return {snake_case(str(name)): Argument(entry, options.span_of(name)) for name, entry in options.entries.items()}


def _request(site: nodes.Node, messages: Value, node: nodes.Expression, session: Session) -> Request:
    label = session.index.file_of(node).label(node)
    request = Request(site.span, label, "messages", messages=[Argument(messages, node.span)], needs_system=True)
    request.unseen = ("the code that sends it",)
    return request


def _at_end(message: nodes.Expression, variable: str, session: Session) -> Request:
    from promptlint.analysis.evaluate import flow

    frame = session.frame(session.index.scope_of(message))
    request = _request(message, flow.final_value(variable, frame, message.span), message, session)
    request.callee, request.reach = shapes.plain(variable), "system"
    return request


def _lone(message: nodes.Expression, assumption: str, session: Session) -> Request:
    request = _request(message, Seq([session.evaluate(message)]), message, session)
    request.reach, request.assumptions = "system", (assumption,) if assumption else ()
    return request


def _formatted(call: nodes.Call, session: Session) -> Request | None:
    """A chat template that the code fills itself."""
    messages = session.evaluate(call)
    return _request(call, messages, call, session) if isinstance(messages, Seq) else None


def _template(call: nodes.Call, session: Session) -> Request | None:
    """A chat template that no call was seen to fill: its variables are known by their names."""
    while (
        isinstance(field := call.parent, nodes.Field)
        and field.name.startswith("partial")
        and (outer := shapes.call_of(field))
    ):
        call = outer
    template = session.evaluate(call)
    if not isinstance(template, PromptTemplate):
        return None
    unfilled = holes.unknown("input", call.span, "no call that fills this template was found")
    return _request(call, template.filled(Map({}, call.span, rest=unfilled)), call, session)
