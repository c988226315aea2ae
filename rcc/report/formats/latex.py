"""What `--paper` writes: a report's figures, tables and methods, for pdflatex with booktabs and graphicx alone."""

import re
import unicodedata
from collections.abc import Iterable

from rcc.report.document import METHODS, Document, Grid

ROWS_IN_A_TABLE = 40
_COLUMNS_IN_A_COLUMN = 4
_NUMBER = re.compile(r"[-+<\d]|n/c")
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

_SYMBOLS = {
    **{symbol: "\\" + symbol for symbol in "#$%&_{}"},
    # After a row's end, a bare bracket or star would be read as an option.
    **{symbol: "{" + symbol + "}" for symbol in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "†": r"$^\dagger$",
    "±": r"$\pm$",
    "²": r"$^2$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "…": r"\ldots{}",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "Δ": r"$\Delta$",
    "λ": r"$\lambda$",
    "μ": r"$\mu$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def paper_files(document: Document) -> dict[str, bytes]:
    """By their paths within the folder."""
    methods = next(chapter.paragraphs for chapter in document.chapters if chapter.title == METHODS)
    texts = {
        f"{name}.{extension}": "\n\n".join(map(write, paragraphs)) + "\n"
        for name, paragraphs in (("methods", methods), ("results", document.results))
        for extension, write in (("txt", str), ("tex", escaped))
    }
    files: dict[str, bytes] = {}
    for name, (title, plate) in document.named_figures().items():
        files |= {f"figures/{name}.{extension}": plate.saved_as(extension) for extension in ("pdf", "svg")}
        texts[f"figures/{name}.tex"] = _figure_source(f"figures/{name}.pdf", f"{title}. {plate.caption}", name)
    for name, (section, table) in document.named_tables().items():
        texts[f"tables/{name}.tex"] = table_source(table, " ".join(section.notes), name)
    lines = [rf"\section*{{{escaped(document.name)}}}"]
    for place, path in enumerate((path for path in texts if path.endswith(".tex")), start=1):
        lines += [rf"\input{{{path}}}", *([] if place % _FLOATS_AT_ONCE else [r"\clearpage"])]
    texts["preview.tex"] = _PREAMBLE + "\n".join([*lines, r"\end{document}", ""])
    return files | {path: text.encode() for path, text in texts.items()}


def escaped(text: str) -> str:
    """A character that pdflatex's standard fonts lack is given by its code, like [U+4E2D]."""
    line = " ".join(unicodedata.normalize("NFC", text).split())
    # Two hyphens would join into a dash.
    return "".join("-{}" if line[place : place + 2] == "--" else _character(each) for place, each in enumerate(line))


def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if " " <= character <= "~":
        return character
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def table_source(table: Grid, notes: str, label: str) -> str:
    """A float for every `ROWS_IN_A_TABLE` rows, so that none runs off the page. One that is too wide is scaled down."""
    kind = "table" if len(table.columns) <= _COLUMNS_IN_A_COLUMN else "table*"
    alignment = "".join("r" if all(map(_NUMBER.match, cells)) else "l" for cells in zip(*table.rows, strict=True))
    caption, lines = table.title, []
    for start in range(0, len(table.rows), ROWS_IN_A_TABLE):
        lines += [
            rf"\begin{{{kind}}}",
            r"\centering\small",
            rf"\caption{{{escaped(f'{caption}, continued.' if start else f'{caption}. {notes}')}}}",
            *([] if start else [rf"\label{{tab:{label}}}"]),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            _row(table.columns),
            r"\midrule",
            *map(_row, table.rows[start : start + ROWS_IN_A_TABLE]),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\end{{{kind}}}",
        ]
    return "\n".join(lines) + "\n"


def _row(cells: Iterable[str]) -> str:
    # In a number, a hyphen is too short for a minus sign.
    return " & ".join(re.sub(r"(?<![\w}-])-(?=\d)", "$-$", escaped(cell)) for cell in cells) + r" \\"


def _figure_source(file: str, caption: str, label: str) -> str:
    lines = [
        r"\begin{figure}",
        r"\centering",
        rf"\includegraphics[width=\columnwidth]{{{file}}}",
        rf"\caption{{{escaped(caption)}}}",
        rf"\label{{fig:{label}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines) + "\n"
