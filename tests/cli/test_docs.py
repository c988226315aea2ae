import re
import shlex
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import pytest
import yaml

import rcc
from rcc.cli import cli
from rcc.lab.searching.study_file import read_study
from tests.browser.driver import CHROMIUM
from tests.browser.site import require_a_readable_site
from tests.support import ROOT, text_of

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def run_python_of(page):
    exec("\n".join(blocks(page, "python")), {"__name__": "example"})


def test_the_python_page_runs(capsys, project, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", project.uri)
    run_python_of(DOCS / "python.md")
    assert "Standing (c=1" in capsys.readouterr().out


def test_the_gymnasium_page_prints_what_it_shows(capsys, monkeypatch):
    page = DOCS / "how-to" / "use-as-a-fast-evogym.md"
    monkeypatch.chdir(page.parent)
    run_python_of(page)
    assert capsys.readouterr().out == "".join(blocks(page, "text"))


def test_the_example_study_is_valid(tmp_path):
    (tmp_path / "study.yaml").write_text(blocks(DOCS / "studies.md", "yaml")[0])
    assert len(read_study(tmp_path / "study.yaml").plans) == 15


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    script = "".join(blocks(page, "sh")).replace("\\\n", " ")
    for name, words in re.findall(r"^rcc (\w[\w-]*)(.*)", script, re.MULTILINE):
        cli.commands[name].make_context(name, shlex.split(words, comments=True))


def test_every_command_is_listed():
    listed = re.findall(r"^\| `(\w[\w-]*)[ A-Z\[\]]*` \|", (DOCS / "commands.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(cli.commands)


def test_every_public_name_is_in_the_api_reference():
    reference = "".join(page.read_text() for page in (DOCS / "api").glob("*.md"))
    assert set(re.findall(r"^::: rcc\.(\w+)", reference, re.MULTILINE)) == {*rcc.__all__, "envs", "evogym"} - {
        "__version__"
    }


def test_the_citation_names_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == rcc.__version__


def test_the_site_holds_all_that_it_loads_or_links_to(tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    targets = set()
    for page in set(tmp_path.rglob("*.html")) - {tmp_path / "404.html"}:
        for tag, address in re.findall(r'<(\w+)\s[^>]*?\b(?:href|src)="([^"#]+)', page.read_text()):
            parts = urlsplit(address)
            if parts.netloc:
                assert tag == "a", f"{page.name} loads {address}"
            else:
                targets.add((page.parent / unquote(parts.path)).resolve())
    assert [target for target in targets if not (target.is_file() and target.is_relative_to(tmp_path))] == []
    assert tmp_path / "repository" / "studies" / "paper-arms" / "study.yaml" in targets
    assert 'id="rcc.Experiment.codesign"' in (tmp_path / "api" / "experiment.html").read_text()
    reference = text_of("".join(page.read_text() for page in (tmp_path / "api").glob("*.html")))
    assert re.findall(r"defaults ?\. ?[A-Z_]+|DECLARED|As in .{20}", reference) == []
    if CHROMIUM:
        require_a_readable_site(tmp_path)
    assert "<blockquote>" not in (tmp_path / "api" / "experiment.html").read_text(), "an example shows as a quotation"
