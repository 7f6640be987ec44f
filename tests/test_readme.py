import re
from pathlib import Path

README = (Path(__file__).parents[1] / "README.md").read_text("utf-8")


def test_the_examples_print_what_their_comments_say(capsys):
    code = "\n".join(re.findall(r"```python\n(.*?)```", README, re.DOTALL))
    exec(code, {})
    promised = re.findall(r"^print\(.*# (\S+)", code, re.MULTILINE)
    assert promised
    assert capsys.readouterr().out.split() == promised
