"""Makes the screenshots in docs/pictures from the demo's results.

After `make demo`, run `python -m tests.browser.screenshots`. It takes another store's URI and experiment as arguments.
"""

import io
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image

from rcc.tracking.schema import SEARCHES_VIEW
from rcc.tracking.store import Store
from tests.browser.driver import CHARTS, PREVIEW, ROWS, browser, chart_points, eventually, follow, mlflow_server
from tests.support import ROOT

PICTURES = ROOT / "docs" / "pictures"
_COLOURS = 128


def save(page, name, height=None):
    """With a palette, which makes the file a third of the size."""
    page.mouse.move(0, 0)
    page.wait_for_timeout(1500)  # for MLflow's fades to end
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture = picture.crop((0, 0, picture.width, height or picture.height))
    picture.quantize(_COLOURS, Image.Quantize.FASTOCTREE).save(PICTURES / f"{name}.png", optimize=True)
    print("Wrote", PICTURES / f"{name}.png")


def close_banner(page):
    """The one that says that this is a shared view."""
    page.get_by_role("alert").filter(has_text="shared view").get_by_role("button").last.click()


def take_all(page, address, store):
    follow(page, f"{address}/{store.route(viewStateShareKey=SEARCHES_VIEW)}", ROWS)
    close_banner(page)
    page.locator("[data-component-id$='metadata_editor.expand_button']").click()
    save(page, "experiment")
    links = dict(page.locator("p a").evaluate_all("links => links.map(link => [link.textContent, link.href])"))

    for name, link, charts in (
        ("arms", "Curves of the searches", 2),
        ("designs", "Reward against competence, top 100", 1),
    ):
        follow(page, links[link], CHARTS)
        close_banner(page)
        eventually(partial(chart_points, page, charts))
        save(page, name)

    follow(page, links["Report"], PREVIEW)
    page.frame_locator(PREVIEW).locator("#explorer[data-ready=true]").wait_for(state="attached")
    page.get_by_text(re.compile("^Path: ")).first.evaluate("path => path.parentElement.style.visibility = 'hidden'")
    save(page, "report")

    version = store.client.mlflow.get_model_version_by_alias("demo-walker", "screened").version
    follow(page, f"{address}/#/models/demo-walker/versions/{version}", "text=Source Run")
    page.get_by_text(re.compile(r"^Design \w+$")).wait_for()
    save(page, "model")


def main(uri="sqlite:///mlflow.db", experiment="demo"):
    store = Store(experiment, uri, create=False)
    with (
        tempfile.TemporaryDirectory() as folder,
        mlflow_server(store.connection.uri, Path(folder)) as address,
        browser() as context,
    ):
        take_all(context.new_page(), address, store)


if __name__ == "__main__":
    main(*sys.argv[1:])
