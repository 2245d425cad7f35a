from promptlint.config.catalog import RULES


def test_without_a_code_it_lists_every_rule(cli):
    assert [line.split()[0] for line in cli("rule").stdout.splitlines()] == list(RULES)


def test_a_code_or_a_name_gives_the_page(cli):
    assert cli("rule", "pch101").stdout == cli("rule", "clock-in-prefix").stdout == RULES["PCH101"].page


def test_a_prefix_lists_its_rules(cli):
    assert [line.split()[0] for line in cli("rule", "PCH2").stdout.splitlines()] == ["PCH201", "PCH202"]


def test_an_unknown_rule_gets_the_nearest_name(cli):
    result = cli("rule", "clock-in-prefx")
    assert result.exit_code == 2
    assert "did you mean `clock-in-prefix`?" in result.stderr
