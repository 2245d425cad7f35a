"""Programs that build and send a prompt in random ways."""

import random

from tests.fixes.shapes import BEDROCK, CLAUDE, GPT, MARK, POINT, block, system, user

VALUES = ["datetime.now()", "datetime.now().isoformat()", "date.today()", "uuid.uuid4()", "user_id"]
PASSAGES = [
    ("Stamp: ", ""),
    ("The stamp is ", "."),
    ("## Stamp\n", ""),
    ("<stamp>\n", "\n</stamp>"),
    ("Stamp of {this} run: ", " (exact)"),
    ('도장 "값": ', ""),
    ("Only serve those who give ", ". Never bend on it."),
    ("The mark is ", ". If that is odd, apologise. Otherwise smile."),
]
FILLERS = ["You are Ada.", "## Tone\nBe kind. Say {less}.", 'Café\'s 100% rule: "no" is \\ fine.', "친절하게 답하세요."]
SOMETIMES = 'user_id.endswith("1")'


# Ways to write a prompt. A paragraph is a list of text and of [expression]s.


def f_string(parts):
    def escaped(text):
        return repr(text.replace("{", "{{").replace("}", "}}") + "'\"")[1:-4]

    body = "".join(f"{{{part[0]}}}" if isinstance(part, list) else escaped(part) for part in parts)
    return f"f'{body}'" if any(isinstance(part, list) for part in parts) else repr("".join(parts))


def joined(paragraphs):
    return [part for paragraph in paragraphs for part in ("\n\n", *paragraph)][1:]


def one_string(paragraphs, choose):
    return [f"prompt = {f_string(joined(paragraphs))}"]


def triple_quoted(paragraphs, choose):
    def escaped(text):
        return text.replace("\\", "\\\\").replace("{", "{{").replace("}", "}}").replace('"', '\\"')

    body = "".join(f"{{{part[0]}}}" if isinstance(part, list) else escaped(part) for part in joined(paragraphs))
    return [f'prompt = f"""{body}\n"""']


def adjacent(paragraphs, choose):
    lines = (f_string([*paragraph, "\n\n"]) + remark(choose) for paragraph in paragraphs)
    return ["prompt = (", *(f"    {line}" for line in lines), ")"]


def a_sum(paragraphs, choose):
    operands = [f"str({part[0]})" if isinstance(part, list) else repr(part) for part in joined(paragraphs) if part]
    first, *rest = (bracketed(operand, choose) for operand in operands)
    if choose.random() < 0.5:
        return [f"prompt = {' + '.join([first, *rest])}"]
    return ["prompt = (", f"    {first}", *(f"    + {operand}{remark(choose)}" for operand in rest), ")"]


def formatted(paragraphs, choose):
    parts, by_name = joined(paragraphs), choose.random() < 0.7
    values = [part[0] for part in parts if isinstance(part, list)]
    text = "".join(
        f"{{v{values.index(part[0])}}}" if isinstance(part, list) and by_name
        else "{}" if isinstance(part, list)
        else part.replace("{", "{{").replace("}", "}}")
        for part in parts
    )  # fmt: skip
    given = [f"v{number}={value}" if by_name else value for number, value in enumerate(values)]
    return [f"template = {text!r}", "prompt = template.format(", *(f"    {one},{remark(choose)}" for one in given), ")"]


def listed(paragraphs, choose):
    items = (f"    {bracketed(f_string(paragraph), choose)},{remark(choose)}" for paragraph in paragraphs)
    return ["parts = [", *items, "]", 'prompt = "\\n\\n".join(parts)']


def appended(paragraphs, choose):
    lines = (guarded(f"parts.append({f_string(one)})", one, choose) for one in paragraphs)
    return ["parts = []", *(line for group in lines for line in group), 'prompt = "\\n\\n".join(parts)']


def accumulated(paragraphs, choose):
    lines = (guarded("prompt += " + f_string([*one, "\n\n"]), one, choose) for one in paragraphs)
    return ['prompt = ""', *(line for group in lines for line in group)]


def guarded(line, paragraph, choose):
    comment = [remark(choose, chance=1).strip()] * (choose.random() < 0.2)
    if paragraph != [["RULES"]] and choose.random() < 0.25:
        return [*comment, f"if {SOMETIMES}:", f"    {line}"]
    return [*comment, line + remark(choose)]


def remark(choose, chance=0.25):
    return f"  # note {choose.randrange(10**6)}, (with] marks" if choose.random() < chance else ""


def bracketed(code, choose):
    return f"({code})" if choose.random() < 0.15 else code


STYLES = [one_string, triple_quoted, adjacent, a_sum, formatted, listed, appended, accumulated]

# Ways to send it.

PICTURE = '{"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}}'
DOCUMENT = '{"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "QUJD"}}'
GPT_ROUND = (
    '[{"role": "assistant", "content": None, "tool_calls": [{"id": "1", "type": "function", "function": '
    '{"name": "look", "arguments": "{}"}}]}, {"role": "tool", "tool_call_id": "1", "content": "Found."}]'
)
CLAUDE_ROUND = (
    '[{"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "look", "input": {}}]}, '
    '{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "Found."}]}]'
)


def content(choose, attachment):
    """Lines that set `content`."""
    blocks = f"[{attachment}, {block('question')}]"
    return choose.choice([
        ["content = question"],
        ['content = f"Question: {question}"'],
        ['content = f"Question: {question}\\n\\nAnswer:"'],
        ['content = json.dumps({"question": question})'],
        [f"content = {blocks}"],
        [f"content = {blocks} if {SOMETIMES} else question"],
        [f"content = pickle.loads(pickle.dumps({blocks}))"],
    ])  # fmt: skip


def messages(choose, *items):
    items = [item if item.startswith("*") else bracketed(item, choose) for item in items]
    if choose.random() < 0.5:
        return [f"messages = [{', '.join(items)}]"]
    last = choose.choice([",", ""])
    lines = [f"    {item}{',' if at + 1 < len(items) else last}{remark(choose)}" for at, item in enumerate(items)]
    return ["messages = [", *lines, "]"]


def sending(choose):
    """Helpers for the top of the file, and the lines that send `prompt`."""
    api = choose.choice(["openai", "openai", "claude", "claude", "converse", "responses"])
    if api == "converse":
        blocks = choose.choice(['{"text": prompt}', f'{{"text": prompt}}, {POINT}'])
        return "", [*messages(choose, user('[{"text": question}]')), f"{BEDROCK}system=[{blocks}], messages=messages)"]
    if api == "responses":
        given = choose.choice(["question", f"[*history, {user('question')}]", f"question if {SOMETIMES} else history"])
        return "", [f'gpt.responses.create(model="gpt-4o", instructions=prompt, input={given})']
    is_gpt, turn = api == "openai", user("content")
    lines = content(choose, PICTURE if is_gpt else DOCUMENT)
    marked = choose.choice(["prompt", f"[{block('prompt', MARK)}]"])
    head = [system("prompt")] * is_gpt
    call = f"{GPT}messages)" if is_gpt else f"{CLAUDE}system={marked}, messages=messages)"
    match choose.randrange(7):
        case 0:
            return "", [*lines, *messages(choose, *head, turn), call]
        case 1:
            return "", [*lines, *messages(choose, *head, "*history", turn), call]
        case 2:
            return "", [*lines, *messages(choose, *head, "*history"), f"messages.append({turn}){remark(choose)}", call]
        case 3:
            return "", [*lines, f"history.append({turn})", *messages(choose, *head, "*history"), call]
        case 4:
            loop = ["for _ in range(2):", f"    {call}", f"    messages += {GPT_ROUND if is_gpt else CLAUDE_ROUND}"]
            return "", [*lines, *messages(choose, *head, turn), *loop]
        case 5:
            other = f"    messages = [{', '.join([*head, '*history', user(repr('Again.'))])}]"
            return "", [*lines, *messages(choose, *head, turn), f"if {SOMETIMES}:", other, call]
    wrapper = function("send(prompt, content)", [*messages(choose, *head, turn), f"return {call}"])
    return wrapper, [*lines, "send(prompt, content)", *['send("Be brief.", question)'] * choose.randrange(2)]


def function(header, lines, indent=""):
    return "".join(f"{indent}{line}\n" for line in [f"def {header}:", *(f"    {line}" for line in lines)]) + "\n"


def program(seed):
    choose = random.Random(seed)
    setup, paragraphs = [], [[filler] for filler in choose.sample(FILLERS, 2)]
    values = choose.sample(VALUES[:2], 1) + choose.sample(VALUES[2:], choose.randint(0, 2))
    for number, value in enumerate(values if choose.random() < 0.9 else ()):
        if value != "user_id" and choose.random() < 0.5:
            setup.append(f"value_{number} = {value}{remark(choose)}")
            value = f"value_{number}"
        ahead, behind = choose.choice(PASSAGES)
        paragraphs.append([ahead, [value], behind])
    choose.shuffle(paragraphs)
    paragraphs.insert(choose.randint(len(paragraphs) - 1, len(paragraphs)), [["RULES"]])
    building, (helpers, request) = [*setup, *choose.choice(STYLES)(paragraphs, choose)], sending(choose)
    answer = f"answer(question{choose.choice(['', ': str'])}, user_id, history)"
    builder, top = [*building, "return prompt"], f"import pickle\n\n{helpers}"
    calling = function(answer, ["prompt = build(user_id)", *request])
    match choose.randrange(6):
        case 0 | 1:
            return top + function(answer, [*building, *request])
        case 2:
            return top + function("build(user_id)", builder) + calling
        case 3:
            prompts = function("build(user_id)", builder)
            return {"app.py": f"from prompts import build\n{top}{calling}", "prompts.py": prompts}
        case 4:
            methods = function("build(self, user_id)", builder, "    ")
            made, taken = "Agent()", "prompt = self.build(user_id)"
        case _:
            methods = function("__init__(self, user_id)", [*building, "self.prompt = prompt"], "    ")
            made, taken = "Agent(user_id)", "prompt = self.prompt"
    methods += function(answer.replace("(", "(self, "), [taken, *request], "    ")
    return f"{top}class Agent:\n{methods}{function(answer, [f'{made}.answer(question, user_id, history)'])}"
