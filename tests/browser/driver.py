"""A real browser on a real MLflow server, and the checks that a page must pass. The screenshot script uses it too."""

import contextlib
import re
import shutil
import time
import urllib.request
from pathlib import Path

from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import expect, sync_playwright

from tests.support import free_port, is_listening, running, wait_for

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}

_FLAGS = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
_PATIENCE_MS = 240_000
# On a first visit, the UI gives a quarter of the screen to its assistant.
_NO_ASSISTANT = "try { localStorage.setItem('mlflow.assistant.fab.autoOpenedOnFirstLoad_v1', 'true') } catch {}"
_DEAD_END = re.compile("Page Not Found|Experiment not found|Error loading shared view|No runs (logged|match)")
PREVIEW = "iframe.mlflow-html-iframe"
ROWS = ".ag-row a[href*='/runs/']"
CHARTS = ".js-plotly-plot"


@contextlib.contextmanager
def mlflow_server(uri, folder):
    """The address of a server on this store."""
    port, log = free_port(), Path(folder) / "server.log"
    arguments = ("server", "--backend-store-uri", uri, "--host", "127.0.0.1", "--port", port, "--workers", 1)
    variables = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
    with running("mlflow", *arguments, log=log, cwd=folder, **variables) as process:
        wait_for(lambda: is_listening(port) or process.poll() is not None, "the MLflow server")
        assert process.poll() is None, log.read_text()
        urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def browser():
    """A context, in which pages open at the size of a desktop."""
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        context = chromium.new_context(viewport=DESKTOP)
        context.set_default_timeout(_PATIENCE_MS)
        context.add_init_script(_NO_ASSISTANT)
        yield context
        chromium.close()


def eventually(check):
    """Repeat the check until it passes, and give its result. Use it for all that reads or points at a live page.

    MLflow fills its tables and charts one answer at a time. It also loads a preview afresh whenever it draws the page
    around it, as for a late answer from the server, and the new document knows nothing of an earlier mouse move.
    """
    deadline = time.monotonic() + _PATIENCE_MS / 1000
    while True:
        try:
            return check()
        except (AssertionError, PlaywrightError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def follow(page, link, shows):
    """Open a link into MLflow, and wait for the element that it `shows`. Fails if MLflow has no such page.

    The UI takes seconds to load, so one page serves for every link. It leaves the last link's page first, so that
    nothing there can pass for this one's.
    """
    if page.url.startswith("http"):
        page.evaluate("location.hash = '#/models'")
        page.get_by_text("Registered Models").first.wait_for()
    page.goto(link)
    dead_end = page.get_by_text(_DEAD_END)
    page.locator(shows).or_(dead_end).first.wait_for()
    assert not dead_end.count(), f"dead link: {link}"


def click_for(button, result):
    """Click until the result shows. A button that is drawn anew between the press and the release takes no click."""

    @eventually
    def _():
        if not result.is_visible():
            button.click(timeout=10_000)
        result.wait_for(timeout=10_000)


def preview(page):
    """The frame in which MLflow now shows a file."""
    frame = page.locator(PREVIEW).element_handle().content_frame()
    assert frame, "the preview is not loaded"
    return frame


def chart_points(page, charts):
    """For each of the page's first Plotly `charts`, the colour of each of its points. Fails if one is empty."""
    drawn = page.locator(CHARTS).evaluate_all(
        """(all, count) => {
            const colours = trace => Array.from(trace.y ?? []).flatMap((y, at) => {
                const colour = trace.marker?.color ?? trace.line?.color;
                return Number.isFinite(y) ? [Array.isArray(colour) ? colour[at] : colour] : [];
            });
            const drawn = all.slice(0, count).filter(chart => chart.querySelector('.scatterlayer .point'));
            return drawn.map(chart => chart.data.flatMap(colours));
        }""",
        charts,
    )
    assert len(drawn) == charts, f"empty chart, or fewer than {charts}, at {page.url}"
    return drawn


def point_at(page, end):
    """Move the mouse to the explorer's highest (`max`) or lowest (`min`) point, and give that point."""
    points = page.locator("#explorer[data-ready=true] .point")
    heights = points.evaluate_all("all => all.map(point => -point.getBoundingClientRect().y)")
    assert heights, "the explorer is not drawn"
    point = points.nth(heights.index(end(heights)))
    point.hover(force=True)  # Plotly's own layer, which takes the mouse, covers every point
    return point


def require_design_at(page, end, design):
    """Fails unless pointing at that end of the explorer puts the design on the card. Gives the point."""
    point = point_at(page, end)
    expect(page.locator("#explorer-card")).to_contain_text(design, timeout=2000)
    return point


def open_report(page, path):
    page.goto(Path(path).absolute().as_uri())
    page.locator("#explorer[data-ready=true]").wait_for()


def require_pictures(page):
    """Fails on a picture that does not load, or that is all of one colour."""
    blank = page.evaluate(
        """async () => {
            const blank = [];
            for (const image of document.querySelectorAll('figure img')) {
                image.loading = 'eager';
                const canvas = new OffscreenCanvas(64, 64).getContext('2d');
                await image.decode().then(() => canvas.drawImage(image, 0, 0, 64, 64), () => {});
                const pixels = new Uint32Array(canvas.getImageData(0, 0, 64, 64).data.buffer);
                if (new Set(pixels).size < 2) blank.push(image.alt);
            }
            return blank;
        }"""
    )
    assert not blank, f"empty chart: {blank}"


def require_fits(page):
    """Fails if the page scrolls sideways."""
    width, screen = page.evaluate("[document.documentElement.scrollWidth, document.documentElement.clientWidth]")
    assert width <= screen, f"wider than the screen: {width} of {screen} pixels"


def follow_anchors(page):
    """Click every link within a report, which may be a frame. Fails unless each brings its target into view."""
    dead = page.evaluate(
        """async () => {
            document.documentElement.style.scrollBehavior = 'auto';
            const dead = [];
            for (const link of document.querySelectorAll('a[href^="#"]')) {
                const target = document.getElementById(decodeURIComponent(link.hash.slice(1)));
                if (target) link.click();
                await new Promise(done => setTimeout(done));
                const box = target?.getBoundingClientRect();
                if (!target?.checkVisibility() || box.bottom < 0 || box.top > innerHeight) dead.push(link.hash);
            }
            return dead;
        }"""
    )
    assert not dead, f"dead link: {dead}"
