"""Finds where a request takes more text from the user, and in what shape."""

import ast
from collections.abc import Sequence
from typing import Literal, NamedTuple

from promptlint.fixes import cues, messages, names, references, written
from promptlint.fixes.code import Site, Unfixable, entry, key_of, last_name
from promptlint.fixes.routes import Route, Trail
from promptlint.fixes.snippets import Value
from promptlint.fixes.text_types import is_text, passes_for_text, surely_list, surely_text
from promptlint.model.layout import Layout

MARKER_KEYS = ("cache_control", "prompt_cache_breakpoint")
_LANDS_ON_IT = "the top-level marker would land behind it, and the next turn would not find that entry"
_LISTS = ast.List | ast.BinOp | ast.Name | ast.Attribute | ast.Call | ast.Subscript


class Destination(NamedTuple):
    """`text` is added to. A `block` or a `message` joins a list. A `statement` appends a message behind the site.

    A `turn` is a copy of a list's last message, which takes its place.
    """

    how: Literal["text", "block", "message", "statement", "turn"]
    site: Site
    form: str = ""  # of the new item, with `\0` for its text
    in_system: bool = False
    has_cue: bool = False  # the user's text ends with a cue, which stays last


def destination(route: Route, layouts: Sequence[Layout], late: bool) -> Destination:
    """A place in the outermost function of the route. `late` asks for one where the request is sent."""
    if any(map(_marks_only_the_turn, layouts)):
        raise Unfixable(_LANDS_ON_IT)
    if late and key_of(route.rest) == "messages":
        found = _behind_marker(route.trail, layouts) or _new_message(route.rest, None, layouts)
    else:
        found = _in_request(route, layouts)
    trail = route.trail
    for at in reversed([at for at, step in enumerate(trail) if step.how == "passed"]):
        found = _at_caller(found, trail[at].site.frame, trail[:at], layouts)
    ends = (layout.blocks[-1] for layout in layouts)
    return found._replace(has_cue=all(block.role == "user" and cues.closes(block) for block in ends))


def described(found: Destination) -> str:
    if found.in_system:
        return "a new block behind the marker"
    if found.how == "text" and found.has_cue:
        return "the user's message, ahead of its closing cue"
    return "a new user message at the end" if found.how in ("message", "statement") else "the end of the user's message"


def _marks_only_the_turn(layout: Layout) -> bool:
    """Whether the only entry that is written ends with a turn that the history may keep in another form."""
    follows_history = layout.blocks[-1].kind == "text" and any(block.kind == "history" for block in layout.blocks)
    return bool(layout.request_marker) and follows_history and not any(block.marker for block in layout.blocks)


def _in_request(route: Route, layouts: Sequence[Layout]) -> Destination:
    rest = route.rest
    if key_of(rest) in messages.PROMPT_KEYS or (rest.call and not key_of(rest) and rest != route.trail[-1].site):
        if is_text(rest) is False:
            raise Unfixable(f"`{rest.text}` may not be text")
        return Destination("text", rest)
    return _in_messages(rest, route.trail, layouts)


def _in_messages(rest: Site, trail: Trail, layouts: Sequence[Layout]) -> Destination:
    if key_of(rest) in ("input", "contents") and not surely_list(rest):
        if not surely_text(rest):
            raise Unfixable(f"`{rest.text}` may be text or a list")
        return Destination("text", rest)
    message = messages.last_user_message(rest)
    if message and any(step.site == message for step in trail):
        raise Unfixable("no message follows the one that it is in")
    if message and (content := messages.content(message)) and (found := _in_content(content, layouts)):
        return found
    if key_of(rest) == "contents" and isinstance(rest.node, ast.List) and not any(map(_is_dict, rest.node.elts)):
        return Destination("block", rest, "\0")
    if found := _behind_marker(trail, layouts):
        return found
    return _new_message(rest, message, layouts, _only_display(rest, trail))


def _is_dict(node: ast.expr) -> bool:
    return isinstance(node, ast.Dict | ast.Starred) or last_name(node).endswith("Content")


def _in_content(content: Site, layouts: Sequence[Layout]) -> Destination | None:
    value = names.only_value(content)
    if value and isinstance(value.node, ast.List) and len(names.reads(value.frame, last_name(content.node))) == 1:
        content = value
    if not isinstance(content.node, ast.List):
        is_marked = entry(content.parent, *MARKER_KEYS)
        return Destination("text", content) if passes_for_text(content, layouts) and not is_marked else None
    parts = [content.to(node) for node in content.node.elts]
    if parts and (text := entry(parts[-1], "text")) and not entry(parts[-1], *MARKER_KEYS):
        return Destination("text", text)
    form = _block_form(parts, layouts)
    return Destination("block", content, form) if form else None


def _block_form(parts: Sequence[Site], layouts: Sequence[Layout]) -> str:
    if not parts or not all(isinstance(part.node, ast.Dict | ast.Starred) for part in parts):
        return ""
    types = {str(getattr(kind.node, "value", "")) for part in parts if (kind := entry(part, "type"))}
    if any(kind.startswith("input_") for kind in types) and any(one.api == "openai-responses" for one in layouts):
        return '{"type": "input_text", "text": \0}'
    return '{"type": "text", "text": \0}' if types else '{"text": \0}' if entry(parts[0], "text", "image") else ""


def _behind_marker(trail: Trail, layouts: Sequence[Layout]) -> Destination | None:
    """With no history to precede, a system block behind the last marker is as good as the user's message."""
    if any(
        block.section == "messages" and (block.kind != "text" or block.marker) for o in layouts for block in o.blocks
    ):
        return None
    for site, _ in trail:
        if isinstance(site.node, ast.List) and key_of(site) == "system":
            parts = [site.to(node) for node in site.node.elts]
            if any(entry(part, *MARKER_KEYS, "cachePoint") for part in parts) and (form := _block_form(parts, layouts)):
                return Destination("block", site, form, in_system=True)
    return None


def _only_display(rest: Site, trail: Trail) -> Site | None:
    """The list that a variable is set to, if it is sent as it is."""
    display = trail[-2].site if len(trail) > 1 and trail[-1].site == rest and isinstance(rest.node, ast.Name) else None
    if not display or not isinstance(display.node, ast.List) or not isinstance(display.parent.node, ast.Assign):
        return None
    is_added_to = any(names.mutates(read) for read in names.reads(rest.frame, last_name(rest.node)))
    between = (
        site for site in names.bindings(rest.frame, last_name(rest.node)) if display.end < site.start < rest.start
    )
    return display if display.frame == rest.frame and not is_added_to and not any(between) else None


def _new_message(rest: Site, last: Site | None, layouts: Sequence[Layout], display: Site | None = None) -> Destination:
    """A message of its own, in a copy of the list, so that no history is changed."""
    apis = {layout.api for layout in layouts}
    ends = [layout.blocks[-1] for layout in layouts]
    if any(block.role == "assistant" and block.kind == "text" for block in ends):
        raise Unfixable("the request ends with the assistant's words")
    if any(layout.request_marker for layout in layouts):
        raise Unfixable(_LANDS_ON_IT)
    if apis == {"bedrock-converse"} and isinstance(rest.node, ast.Name | ast.Attribute) and key_of(rest) == "messages":
        # Its roles must alternate, but its content is always a list.
        turn = f'{{**{rest.text}[-1], "content": [*{rest.text}[-1]["content"], {{"text": \0}}]}}'
        return Destination("turn", rest, turn)
    if apis & {"bedrock-converse", "gemini"}:
        raise Unfixable("the user's message is built elsewhere, and this API wants the roles to alternate")
    is_sink = any(layout.reach == "request" and layout.sink.contains(rest.span) for layout in layouts)
    is_invoked = rest.call is not None and last_name(rest.call.node) in messages.INVOCATIONS
    if last and isinstance(last.node, ast.Call) and (content := messages.content(last)):
        if len(last.node.args) + len(last.node.keywords) > 2 or "\n" in last.text.replace(content.text, ""):
            raise Unfixable(f"`{content.text}` may not be text")
        form = last.text[: content.start - last.start] + "\0" + last.text[content.end - last.start :]
    elif (is_invoked or _holds_langchain_messages(display or rest)) and names.bindings(
        rest.code.module, "HumanMessage"
    ):
        form = "HumanMessage(content=\0)"
    elif is_sink or (last and isinstance(last.node, ast.Dict)) or key_of(rest) == "messages":
        form = '{"role": "user", "content": \0}'
    else:
        raise Unfixable("the user's message is built elsewhere")
    if last and isinstance(last.parent.node, ast.List) and last.siblings[-1] is last.node:
        return Destination("message", last.parent, form)
    if last and last.call and last_name(last.call.node) == "append":
        return Destination("statement", last, form)
    is_copy_harmless = is_sink or isinstance(rest.node, ast.List | ast.BinOp)
    if last or not is_copy_harmless or not isinstance(rest.node, _LISTS):
        raise Unfixable("the user's message is built elsewhere")
    return Destination("message", display or rest, form)


def _holds_langchain_messages(display: Site) -> bool:
    return any(last_name(item) == "SystemMessage" for item in getattr(display.node, "elts", ()))


def _at_caller(found: Destination, function: Site, trail: Trail, layouts: Sequence[Layout]) -> Destination:
    """The argument that a wrapper puts at the end of the user's message."""
    call = trail[-1].site.call
    assert call
    end = found.site
    if found.how == "turn":
        raise Unfixable("the user's message is built elsewhere")
    if found.how == "text":
        atoms = written.of_expression(end).atoms
        last = atoms[-1].piece if atoms else ""
        name = last.code if isinstance(last, Value) and not last.style else ""
    else:
        tail = end.node.elts[-1] if isinstance(end.node, ast.List) and end.node.elts else end.node
        tail = tail.value if isinstance(tail, ast.Starred) else tail.right if isinstance(tail, ast.BinOp) else tail
        name = tail.id if isinstance(tail, ast.Name) and found.how == "message" else ""
    argument = references.arguments(function, call).get(name)
    reads = [read for read in names.reads(function, name) if not _is_logged(read)]
    if argument is None or len(reads) != 1 or len(names.changes(function, name)) != 1:
        raise Unfixable(
            f"`{getattr(function.node, 'name', '')}` builds the user's message, and has no way to add to it"
        )
    if found.how == "text":
        if is_text(argument) is False:
            raise Unfixable(f"`{argument.text}` may not be text")
        return found._replace(site=argument)
    message = messages.last_user_message(argument)
    content = messages.content(message) if message else None
    return (content and _in_content(content, layouts)) or found._replace(site=argument)


def _is_logged(read: Site) -> bool:
    return any(last_name(outer.node) in ("debug", "info", "print") for outer in read.ancestors())
