"""Pieces of source code for the programs that get fixed."""

GPT = 'gpt.chat.completions.create(model="gpt-4o", messages='
CLAUDE = 'claude.messages.create(model="claude-sonnet-4-5", max_tokens=9, '
BEDROCK = 'bedrock.converse(modelId="us.anthropic.claude-sonnet-4-5-20250929-v1:0", '
USER = '{"role": "user", "content": question}'
MARK = '"cache_control": {"type": "ephemeral"}'
POINT = '{"cachePoint": {"type": "default"}}'
JINJA = """from jinja2 import Environment, FileSystemLoader, Template

env = Environment(loader=FileSystemLoader(Path(__file__).parent))
"""


def user(content):
    return f'{{"role": "user", "content": {content}}}'


def system(content):
    return f'{{"role": "system", "content": {content}}}'


def block(text, *more):
    return "{" + ", ".join(['"type": "text"', f'"text": {text}', *more]) + "}"


def asking(content):
    return f"return {GPT}[{user(content)}])"


def chat(prompt):
    return f"return {GPT}[{system(prompt)}, *history, {USER}])"


def claude(prompt, messages=USER):
    return f"return {CLAUDE}system={prompt}, messages=[{messages}])"


def converse(blocks, content='{"text": question}'):
    return f"return {BEDROCK}system=[{blocks}], messages=[{user(f'[{content}]')}])"


def answering(*lines, ahead=""):
    return f"{ahead}\n\ndef answer(question, user_id, history):\n" + "".join(f"    {line}\n" for line in lines)
