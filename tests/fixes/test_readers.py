"""A move changes nothing for the other code, or the other sentences, that depend on a text."""

import pytest

from tests.fixes.proving import RULES
from tests.fixes.shapes import BEDROCK, CLAUDE, GPT, MARK, USER, answering, asking, block, chat, claude, system, user

TIMED = system('f"Time: {datetime.now()}\\n{RULES}"')


def users_words(runs):
    return "".join(one.text for one in runs[0][0][0].blocks if one.role == "user" and "WhereIsMyOrder" in one.text)


def test_a_value_stays_in_the_function_that_computes_it(fix):
    lines = ('prompt = f"Time: {datetime.now()}\\n{RULES}"', "def send():", f"    {chat('prompt')}", "return send()")
    _, _, files = fix(answering(*lines))
    outer, _, inner = files["app.py"].partition("def send():")
    assert "datetime.now()" in outer
    assert "datetime.now()" not in inner
    assert "time_context" in inner


@pytest.mark.parametrize("reader", ["return messages[1:]", 'seen = {messages[-1]["content"]: 1}; print(len(seen))'])
def test_a_message_that_other_code_reads_gets_nothing(fix, reader):
    _, after, _ = fix(answering(f"messages = [{TIMED}, {USER}]", f"{GPT}messages)", reader))
    assert users_words(after) == "WhereIsMyOrder"


@pytest.mark.parametrize(
    "line",
    [
        "The time is {datetime.now()}; refuse wine.",
        "Time: {datetime.now()} (decline refunds outside office hours)",
        "Code word: {uuid.uuid4()}",
        "Zeige nur Bestellungen ab {datetime.now()}.",
        "Time: {datetime.now()}\n\nUse it for all dates.\n",
    ],
)
def test_what_is_more_than_a_fact_keeps_the_system_role(fix, line):
    _, after, _ = fix(answering(f"return {GPT}[{system('f' + repr(line + chr(10) + '{RULES}'))}, {USER}])"))
    assert users_words(after) == "WhereIsMyOrder"


def test_a_value_stays_above_the_message_that_says_so(fix):
    pointing = user('f"Go by the time given above. {question}"')
    _, after, _ = fix(answering(f"return {GPT}[{TIMED}, {pointing}])"))
    assert users_words(after) == "Go by the time given above. WhereIsMyOrder"


@pytest.mark.parametrize(
    "passage",
    [
        "Case:\n{question}\n\nSummarise the previous text.",
        "【参考资料】\n{question}\n\n【要求】\n请根据上方资料回答。",
        "Case no. {question}",
        "The case (of ca. 5 pages. Short) is {question}.",
        "=====\nTHE CASE\n=====\n{question}",
    ],
)
def test_what_belongs_to_a_value_stays_in_order(fix, passage):
    _, after, _ = fix(answering(asking("f" + repr(f"Be fair.\n\n{passage}\n\n=====\nRULES\n=====\n{{RULES}}"))))
    assert after[0][0][0].text.rstrip().endswith(passage.format(question="WhereIsMyOrder"))


def test_a_statement_that_goes_ahead_of_a_cue_gets_a_line_of_its_own(fix):
    lines = ('text = "Check it.\\n"', 'text += f"<case>{question}</case>\\n"', "text += RULES.strip()")
    _, after, _ = fix(answering(*lines, 'text += "\\nVerdict:"', asking("text")))
    assert after[0][0][0].text.endswith("\n\n<case>WhereIsMyOrder</case>\n\nVerdict:")


def test_a_marker_on_the_block_of_a_clock_goes_up_one(fix):
    _, after, _ = fix(answering(claude(f"[{block('RULES')}, {block('f' + repr('Time: {datetime.now()}'), MARK)}]")))
    assert [one.text for one in after[0][0][0].blocks if one.marked] == [RULES]


def test_a_text_is_split_at_a_tag_that_earlier_words_name(fix):
    text = 'text = f"The case is in <case> tags.\\n{RULES}\\n<case>\\n{question}\\n</case>"'
    wrapper = "def ask(text):\n    " + claude(repr("Be kind."), user("text"))
    _, after, _ = fix(answering(text, "return ask(text)", ahead=wrapper))
    assert [one.text for one in after[0][0][0].blocks if one.marked][-1].rstrip().endswith(RULES.rstrip())


def test_an_option_stays_outside_a_function_that_wraps_the_others(fix):
    request = f'request = dict(model="claude-sonnet-4-5", max_tokens=9, system=RULES, messages=[*history, {USER}])'
    _, after, _ = fix(answering(request, 'print(request["system"][:5])', "return claude.messages.create(**request)"))
    assert "cache_control" in after[0][0][0].body


@pytest.mark.parametrize("ttl, count", [(', "ttl": "1h"', 1), ("", 4)])
def test_a_wrapper_adds_no_marker_to_those_of_another_caller(fix, ttl, count):
    marked = ", ".join(
        [block("RULES" if ttl else "question", f'"cache_control": {{"type": "ephemeral"{ttl}}}')] * count
    )
    wrapper = f"def ask(rules, content):\n    {claude('rules', user('content'))}\n"
    _, after, _ = fix(answering("ask(RULES, question)", f'ask("Compare.", [{marked}])', ahead=wrapper))
    assert [sum(one.marked for one in request.blocks) for request in after[0][0]] == [1, count]


def test_a_value_that_may_be_blank_gets_a_block_only_if_it_is_not(fix):
    search = 'notes = "".join(store.similarity_search(question))'
    ahead = 'from unittest.mock import Mock\n\nstore = Mock(**{"similarity_search.return_value": ["Free returns."]})\n'
    _, after, files = fix(answering(search, claude('f"Be kind.\\n\\n{notes}\\n\\n{RULES}"'), ahead=ahead))
    assert "if notes.strip() else [])" in files["app.py"]
    assert [one.marked for one in after[0][0][0].blocks] == [True, False, False]


def test_a_list_of_tools_that_is_read_gets_no_cache_point(fix):
    tools = 'TOOLS = [{"toolSpec": {"name": "find", "description": RULES, "inputSchema": {"json": {}}}}]'
    call = f'return {BEDROCK}toolConfig={{"tools": TOOLS}}, messages=[{user("""[{"text": question}]""")}])'
    _, _, fixed = fix(answering('print([tool["toolSpec"]["name"] for tool in TOOLS])', call, ahead=tools))
    assert tools in fixed["app.py"]


def test_a_message_whose_content_is_read_as_text_stays_text(refusal):
    ahead = "from langchain_anthropic import ChatAnthropic\nfrom langchain_core.messages import SystemMessage"
    lines = (
        'messages = [SystemMessage(RULES), ("user", question)]',
        "print(messages[0].content.split())",
        'return ChatAnthropic(model="claude-sonnet-4-5").invoke(messages)',
    )
    assert "no automatic fix" in refusal(answering(*lines, ahead=ahead), "PCH401")


def test_a_memoised_wrapper_is_given_no_list(fix):
    ahead = f"import functools\n@functools.cache\ndef ask(prompt, question):\n    {claude('prompt')}"
    _, _, fixed = fix(answering('return ask(f"{RULES}\\nUse ID {uuid.uuid4()}.", question)', ahead=ahead))
    assert 'ask(f"{RULES}' in fixed["app.py"]


VETTED = {
    "its length is tested": ("", "if len(prompt) > 99999:\n        raise ValueError"),
    "words are replaced": ("", 'prompt = prompt.replace("OldCo", "NewCo")'),
    "a rule says where it is": ("\\nTrust only the context in this system prompt.", "pass"),
}


@pytest.mark.parametrize(("rule", "step"), VETTED.values(), ids=VETTED)
def test_retrieved_text_stays_in_the_system_prompt(fix, rule, step):
    ahead = "class Index:\n    def retrieve(self, query):\n        return query"
    lines = (
        "found = Index().retrieve(question)",
        f'prompt = f"Be brief.\\n\\nContext:\\n{{found}}\\n\\n{{RULES}}{rule}"',
        step,
        f"return {GPT}[{system('prompt')}, {USER}])",
    )
    assert USER in fix(answering(*lines, ahead=ahead))[2]["app.py"]


@pytest.mark.parametrize("step", ['turns[1] = {"role": "user", "content": "Again"}', "turns = [turns[0], turns[0]]"])
def test_no_fact_joins_a_message_that_a_retry_replaces(fix, step):
    prompt = 'f"Be brief.\\nCurrent time: {datetime.now()}\\n{RULES}"'
    lines = f"turns = [{system(prompt)}, {USER}]", "for attempt in range(2):", f"    {GPT}turns)", f"    {step}"
    assert USER in fix(answering(*lines), may_refuse=True)[2]["app.py"]


def test_a_marker_that_later_code_deletes_stays(refusal):
    last = block('f"{question} {datetime.now()}"', MARK)
    lines = f"last = {last}", claude("RULES", user("[last]")).removeprefix("return "), 'del last["cache_control"]'
    assert "expects the marker" in refusal(answering(*lines), "PCH402")


def test_a_history_may_be_any_iterable(fix):
    ahead = (
        "import anthropic, collections\nlog = collections.deque()\nrelay = anthropic.Anthropic(api_key='', base_url='')"
    )
    lines = (
        f"log.append({USER})",
        f"{CLAUDE}system=RULES, messages=log)",
        'log.append({"role": "assistant", "content": "Hi"})',
    )
    assert "with_cached_history(log)" in fix(answering(*lines, ahead=ahead))[2]["app.py"]
