"""Plain text and tables as LaTeX that pdflatex compiles, with booktabs and graphicx alone."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

ROWS_IN_A_TABLE = 40
_COLUMNS_IN_A_COLUMN = 4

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


def table_source(table: pd.DataFrame, caption: str, notes: str, label: str) -> str:
    """A float for every `ROWS_IN_A_TABLE` rows, so that none runs off the page. One that is too wide is scaled down."""
    kind = "table" if table.shape[1] <= _COLUMNS_IN_A_COLUMN else "table*"
    alignment = "".join("r" if table[name].str.match(r"[-+<\d]|n/c").all() else "l" for name in table)
    lines = []
    for start in range(0, len(table), ROWS_IN_A_TABLE):
        rows = table.iloc[start : start + ROWS_IN_A_TABLE].itertuples(index=False)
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
            *map(_row, rows),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\end{{{kind}}}",
        ]
    return "\n".join(lines) + "\n"


def _row(cells: Iterable[str]) -> str:
    # In a number, a hyphen is too short for a minus sign.
    return " & ".join(re.sub(r"(?<![\w}-])-(?=\d)", "$-$", escaped(cell)) for cell in cells) + r" \\"


def figure_source(file: str, caption: str, label: str) -> str:
    lines = [
        r"\begin{figure}",
        r"\centering",
        rf"\includegraphics[width=\columnwidth]{{{file}}}",
        rf"\caption{{{escaped(caption)}}}",
        rf"\label{{fig:{label}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines) + "\n"
