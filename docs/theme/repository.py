"""Takes into the site whatever the manual links to outside docs/, so that one link works there and on a git host.

The README becomes the home page. Anything else goes under repository/: a Markdown file as a page, a folder as a list
of its files, and any other file as it is. A link to something that does not exist is left for MkDocs to report.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
# The path of a Markdown link, without its anchor. An address has a colon, and does not match.
LINK = re.compile(r"(?<=\]\()[^\s:#)]+(?=[#)])")

# For each page of the site, the folder of the repository that its links start from.
folders: dict[str, Path] = {}


def place_in_site(path: Path) -> str:
    if path == ROOT / "README.md":
        return "index.md"
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    place = f"repository/{path.relative_to(ROOT).as_posix()}"
    if path.is_dir():
        return f"{place}/files.md"
    # Without an extension, a browser would not show a file such as LICENSE.
    return place if path.suffix else f"{place}.txt"


def linked(folder: Path, link: str) -> Path | None:
    path = (folder / link).resolve()
    return path if path.exists() and path.is_relative_to(ROOT) else None


def listing(folder: Path, config: MkDocsConfig) -> str:
    names = [path.name + ("/" if path.is_dir() else "") for path in sorted(folder.iterdir())]
    shown = [name for name in names if not name.startswith(".") and not config.exclude_docs.match_file(name)]
    return f"# {folder.relative_to(ROOT).as_posix()}/\n\n" + "".join(f"- [`{name}`]({name})\n" for name in shown)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    waiting = [ROOT / "README.md", *(DOCS / page.src_uri for page in files.documentation_pages())]
    seen = set()
    while waiting:
        path = waiting.pop()
        if path in seen:
            continue
        seen.add(path)
        place = place_in_site(path)
        if not path.is_relative_to(DOCS):
            content = listing(path, config) if path.is_dir() else path.read_bytes()
            files.append(File.generated(config, place, content=content))
        file = files.get_file_from_path(place)
        if file and file.is_documentation_page():
            folders[place] = path if path.is_dir() else path.parent
            targets = [linked(folders[place], link) for link in LINK.findall(file.content_string)]
            waiting += [target for target in targets if target]
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    here = page.file.src_uri

    def within_site(link: re.Match[str]) -> str:
        target = linked(folders[here], link[0])
        return posixpath.relpath(place_in_site(target), posixpath.dirname(here) or ".") if target else link[0]

    return LINK.sub(within_site, markdown)
