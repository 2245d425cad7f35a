"""An edit at the provider's call is not refused for how the paths happen to be laid out."""

from tests.fixes.shapes import CLAUDE, USER, answering


def test_a_path_that_shows_no_message_does_not_stop_the_marker_of_the_request(fix):
    program = answering(
        "turns = []",
        "for _ in range(2):",
        f"    turns.append({USER})",
        "    options = dict(system='Be brief.', messages=turns if question else [])",
        f'    turns.append({{"role": "assistant", "content": {CLAUDE}**options).content[0].text}})',
    )
    _, after, _ = fix(program)
    assert all(request.body["cache_control"] == {"type": "ephemeral"} for request in after[0][0])


def test_a_copy_is_marked_though_its_function_shows_other_paths(fix):
    wrapper = (
        "from anthropic import AnthropicBedrock\n\n"
        "def ask(text, earlier=None):\n"
        "    if earlier is None:\n        earlier = []\n"
        '    turns = earlier + [{"role": "user", "content": [{"type": "text", "text": text}]}]\n'
        "    client = claude if text else AnthropicBedrock()\n"
        f"    reply = {CLAUDE.replace('claude.', 'client.')}system='Be brief.', messages=turns)\n"
        '    return turns + [{"role": "assistant", "content": reply.content[0].text}]\n\n'
        "def again(text, earlier):\n    return ask(text, earlier)\n"
    )
    program = answering("turns = []", "for _ in range(2):", "    turns = ask(question, turns)", ahead=wrapper)
    _, after, _ = fix(program)
    assert [request.blocks[-1].marked for request in after[0][0]] == [True, True]
