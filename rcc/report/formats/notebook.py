"""Lines and grids as HTML for a notebook's cell, which has no style sheet of ours."""

import html
from collections.abc import Iterable

from rcc.report.document import Block, Line

_LEADS = {"passed": '<b style="color: #2e7d32">PASS</b> ', "failed": '<b style="color: #c62828">FAIL</b> '}
_CSS = {"dim": "opacity: .7", "bold": "font-weight: bold", "yellow": "color: #b26a00", "": ""}
_CSS |= {"bold underline": "font-weight: bold; font-size: 1.2em", "green": "color: #2e7d32", "red": "color: #c62828"}


def block_html(block: Block) -> str:
    if isinstance(block, Line):
        text = _LEADS.get(block.mark, "") + html.escape(block.text.strip())
        return f'<p style="{_CSS[block.style]}">{text}</p>' if block.text else ""
    head, body = _row("th", block.columns), "".join(_row("td", row) for row in block.rows)
    return f"{block_html(Line(block.title, 'bold'))}<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def _row(tag: str, cells: Iterable[object]) -> str:
    opening = f'<{tag} style="text-align: left; white-space: pre-wrap">'
    return "<tr>" + "".join(f"{opening}{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"
