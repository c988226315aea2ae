import re

import pytest

from rcc.cli import cli
from rcc.experiment.study_file import read_study
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_python_page_runs(capsys, project, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", project.uri)
    exec("\n".join(blocks(ROOT / "docs" / "python.md", "python")), {"__name__": "example"})
    assert "Standing (c=1" in capsys.readouterr().out


def test_the_example_study_is_valid(tmp_path):
    (tmp_path / "study.yaml").write_text(blocks(ROOT / "docs" / "studies.md", "yaml")[0])
    assert len(read_study(tmp_path / "study.yaml").plans) == 15


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for name, words in re.findall(r"^rcc (\w+)([^#\n]*)", "".join(blocks(page, "sh")), re.MULTILINE):
        cli.commands[name].make_context(name, words.split())
