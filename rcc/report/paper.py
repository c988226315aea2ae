"""What `--paper` writes: a report's figures, tables and methods, ready for a manuscript."""

from rcc.report.formats.latex import escaped, figure_source, table_source
from rcc.report.reports import METHODS, Report, named_figures, named_tables

_FLOATS_AT_ONCE = 6
"""LaTeX gives up when too many floats wait for a place."""
_PREAMBLE = r"""% Shows all that is in this folder. Compile it with: pdflatex preview.tex
\documentclass[twocolumn]{article}
\usepackage[paperwidth=8.5in,paperheight=11in,textwidth=7.1in,textheight=9in,columnsep=0.3in]{geometry}
\usepackage{booktabs}
\usepackage{graphicx}
\begin{document}
\sloppy
"""


def paper_files(report: Report) -> dict[str, bytes]:
    """By their paths within the folder."""
    (methods,) = next(chapter.paragraphs for chapter in report.chapters if chapter.title == METHODS)
    texts = {"methods.txt": methods + "\n", "methods.tex": escaped(methods) + "\n"}
    files: dict[str, bytes] = {}
    for name, (title, plate) in named_figures(report.chapters).items():
        files |= {f"figures/{name}.{extension}": plate.saved_as(extension) for extension in ("pdf", "svg")}
        texts[f"figures/{name}.tex"] = figure_source(f"figures/{name}.pdf", f"{title}. {plate.caption}", name)
    for name, (section, caption) in named_tables(report.chapters).items():
        texts[f"tables/{name}.tex"] = table_source(section.tables[caption], caption, " ".join(section.notes), name)
    lines = [rf"\section*{{{escaped(report.summary.name)}}}"]
    for place, path in enumerate((path for path in texts if path.endswith(".tex")), start=1):
        lines += [rf"\input{{{path}}}", *([] if place % _FLOATS_AT_ONCE else [r"\clearpage"])]
    texts["preview.tex"] = _PREAMBLE + "\n".join([*lines, r"\end{document}", ""])
    return files | {path: text.encode() for path, text in texts.items()}
