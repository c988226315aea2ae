"""What the manual's site must do in a real browser."""

from tests.browser.driver import PHONE, browser, eventually, require_fits
from tests.support import free_port, is_listening, running, wait_for

_TOO_WIDE = """tables => tables.filter(table => table.scrollWidth > table.closest('article').clientWidth + 1)
    .map(table => table.querySelector('th').textContent)"""


def _require_tables_fit(page):
    assert page.locator("article table:not([class])").evaluate_all(_TOO_WIDE) == [], page.url
    require_fits(page)


def require_a_readable_site(folder):
    """Its search finds an option as it is typed, and every table fits a phone."""
    port = free_port()
    with running("http.server", port, "--bind", "127.0.0.1", log=folder / "log", cwd=folder), browser() as context:
        wait_for(lambda: is_listening(port), "the site's server")
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{port}/index.html")
        page.get_by_label("Search", exact=True).first.press_sequentially("--budget")
        page.locator(".md-search-result__link[href*='options.html']", has_text="--budget").first.wait_for(
            state="attached", timeout=60_000
        )
        page.set_viewport_size(PHONE)
        for path in sorted(folder.rglob("*.html")):
            if "<table>" in path.read_text():
                page.goto(f"http://127.0.0.1:{port}/{path.relative_to(folder)}")
                page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
                eventually(lambda: _require_tables_fit(page))
