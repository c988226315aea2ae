"""What a user sees: the links that rcc prints and writes, followed in Chromium to a real MLflow server."""

import os
import re
import shutil
from collections import Counter
from types import SimpleNamespace

import pandas as pd
import pytest

from rcc.tracking.schema import NOTE
from rcc.values.colours import arm_colours
from tests.browser.driver import (
    CHARTS,
    CHROMIUM,
    DESKTOP,
    PHONE,
    PREVIEW,
    ROWS,
    browser,
    chart_points,
    click_for,
    eventually,
    follow,
    follow_anchors,
    mlflow_server,
    open_report,
    point_at,
    preview,
    require_design_at,
    require_fits,
    require_pictures,
)
from tests.support import RELEASE_1_STUDY

pytestmark = [
    pytest.mark.xdist_group("browser"),
    pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="there is no `chromium` on PATH"),
]

ODD_ARM = "*a* [b](#c) <i> :smile:"
COLOURS = arm_colours(["reward", ODD_ARM])


@pytest.fixture(scope="module")
def site(new_project):
    """Two arms of a real study, imported and analysed, and a page that has followed the link that `status` prints."""
    assert CHROMIUM, "CI must install Chromium, and there is no `chromium` on PATH"
    project = new_project()
    rows = pd.read_csv(RELEASE_1_STUDY / "designs.csv").query("seed == 0 and generation < 3")
    rows = rows.replace({"arm": {"nsga2": ODD_ARM}}).groupby(["arm", "generation"]).head(3)
    rows.to_csv(project.folder / "part.csv", index=False)
    shutil.copy(RELEASE_1_STUDY / "designs.declarations.json", project.folder / "part.declarations.json")
    project.run("import", "part.csv")
    project.client.set_experiment_tag("0", NOTE, f"For my thesis.\n\n{project.client.get_experiment('0').tags[NOTE]}")
    with mlflow_server(project.uri, project.folder) as address, browser() as context:
        project.uri = address
        commands = (("analyze", "--no-measure", "--out", "report.html"), ("status",))
        to_report, to_runs = (re.search(r"MLflow UI: (\S+)", project.run(*each).out)[1] for each in commands)
        page = context.new_page()
        follow(page, to_runs, ROWS)
        description = page.locator("div", has=page.locator("> p", has_text="For my thesis."))
        description.wait_for()
        links = dict(description.locator("a").evaluate_all("links => links.map(link => [link.textContent, link.href])"))
        yield SimpleNamespace(
            rows=rows,
            page=page,
            context=context,
            description=description.text_content(),
            links=links,
            to_report=to_report,
            report=project.folder / "report.html",
        )


@pytest.fixture(scope="module")
def report(site):
    page = site.context.new_page()
    open_report(page, site.report)
    return page


def test_the_description_says_what_was_run_and_found_and_keeps_users_text(site, report):
    findings = report.locator("#findings .finding").count()
    assert findings > 0
    found, run = site.description.split("What was found")[1].split("The highest scores")
    assert len(found.strip().splitlines()[1:]) >= findings
    assert f"Arm {ODD_ARM} was imported" in run
    assert site.description.startswith(f"For my thesis.\nReport on {len(site.rows)} designs: ")
    assert "rcc rewrites" not in site.description
    assert list(site.links)[:6] == [
        "Report",
        f"All {len(site.rows)} designs, with their bodies",
        "Searches",
        "Curves of the searches",
        "Designs by C2 competence",
        "Reward against competence, top 100",
    ]


def test_the_description_leads_from_mlflows_genai_mode_to_the_searches_and_their_task(site):
    page = site.page
    follow(page, site.to_report.partition("/runs/")[0] + "/overview?workflowType=genai", "text=For my thesis.")
    link = page.get_by_role("link", name="Searches", exact=True)
    click_for(page.locator("[data-component-id$='metadata_editor.expand_button']"), link)
    follow(page, link.evaluate("link => link.href"), ROWS)
    tasks = page.locator(".ag-row [col-id='params.`task`']")

    @eventually
    def _():
        assert tasks.all_inner_texts() == ["DownStepper-v0"] * 2
        assert tasks.first.evaluate("cell => cell.getBoundingClientRect().x") < DESKTOP["width"] - 100


def test_the_plain_list_of_runs_names_each_searchs_task(site):
    follow(site.page, site.to_report.partition("/runs/")[0] + "/runs?workflowType=machine_learning", ROWS)
    tasks = site.page.locator(".ag-row").get_by_text("DownStepper-v0 (task)")
    click_for(tasks.nth(1), site.page.get_by_role("dialog").get_by_text("DownStepper-v0 (task)").first)


def test_the_plot_of_all_designs_leads_from_a_point_to_its_body(site):
    follow(site.page, site.links[f"All {len(site.rows)} designs, with their bodies"], PREVIEW)

    @eventually
    def _():
        frame = preview(site.page)
        assert Counter(chart_points(frame, 1)[0]) == Counter(site.rows["arm"].map(COLOURS))
        require_design_at(frame, min, site.rows.sort_values("competence.C2")["design"].iloc[0])


def test_the_curves_have_a_point_for_each_generation_in_each_arms_colour(site):
    follow(site.page, site.links["Curves of the searches"], CHARTS)

    @eventually
    def _():
        for colours in chart_points(site.page, 2):
            # MLflow draws each curve a second time, faintly, as the one without smoothing.
            assert Counter(colours) == {colour + alpha: 3 for colour in COLOURS.values() for alpha in ("", "26")}
        require_fits(site.page)


def test_the_scatter_plot_shows_every_design_in_its_arms_colour(site):
    follow(site.page, site.links["Reward against competence, top 100"], CHARTS)

    @eventually
    def _():
        assert Counter(chart_points(site.page, 1)[0]) == Counter(site.rows["arm"].map(COLOURS))
        require_fits(site.page)


def test_the_designs_come_by_competence_and_each_says_what_it_is(site):
    page, column = site.page, ".ag-row [col-id='metrics.`competence.C2`']"
    follow(page, site.links["Designs by C2 competence"], column)

    @eventually
    def _():
        cells = page.locator(column).evaluate_all(
            "all => all.map(cell => [cell.getBoundingClientRect().y, parseFloat(cell.innerText)])"
        )
        expected = site.rows["competence.C2"].nlargest(5).tolist()
        assert [value for _, value in sorted(cells)[:5]] == pytest.approx(expected)
        require_fits(page)

    click_for(page.locator(ROWS).first, sentence := page.get_by_text("Its C2 competence is"))
    assert "a mean over restarts" in sentence.inner_text()


def test_the_printed_link_opens_the_report_whose_own_links_work_in_the_preview(site):
    assert site.links["Report"] == site.to_report
    follow(site.page, site.to_report, PREVIEW)

    @eventually
    def _():
        frame = preview(site.page)
        assert len(chart_points(frame, 1)[0]) == len(site.rows)
        assert frame.locator("nav#contents a").count() > 2
        follow_anchors(frame)
        require_fits(frame)


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_report_fits_the_screen_with_everything_unfolded(report, screen):
    report.set_viewport_size(screen)
    eventually(lambda: follow_anchors(report))
    report.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    report.wait_for_function(
        f"() => document.querySelector('{CHARTS} svg').getBoundingClientRect().right <= innerWidth"
    )
    require_pictures(report)
    eventually(lambda: require_fits(report))


def test_pointing_at_a_design_names_it_and_an_arm_can_be_switched_off(site, report):
    report.set_viewport_size(DESKTOP)
    open_report(report, site.report)
    report.locator("#explorer-arms label", has_text=ODD_ARM).locator("input").uncheck()
    left = site.rows.query("arm == 'reward'")
    report.locator(f"#explorer[data-points='{len(left)}']").wait_for()
    design = left.loc[left["competence.C2"].idxmin()]
    eventually(lambda: require_design_at(report, min, design["design"]))
    assert f"{design['competence.C2']:.2f}" in report.locator("#explorer-card").inner_text()


def test_a_design_that_is_clicked_stays_shown_until_it_is_clicked_again(site, report):
    report.set_viewport_size(DESKTOP)
    open_report(report, site.report)
    card, ranked = report.locator("#explorer-card"), site.rows.sort_values("competence.C2")
    worst, best = ranked["design"].iloc[[0, -1]]
    report.locator(CHARTS).evaluate("plot => { plot.on('plotly_hover', ({points}) => window.height = points[0].y) }")

    def reach(end):
        """A design that is kept hides the move from the card, so Plotly says when it has seen it."""
        point = point_at(report, end)
        assert report.evaluate("window.height") == pytest.approx(end(ranked["competence.C2"]), abs=1e-4)
        return point

    lowest = eventually(lambda: require_design_at(report, min, worst))
    lowest.click(force=True)
    card.get_by_text(f"{worst} (selected)").wait_for()
    eventually(lambda: reach(max))
    assert card.get_attribute("data-design") == worst
    ring, point = report.locator("#explorer-ring").bounding_box(), lowest.bounding_box()
    for side, size in (("x", "width"), ("y", "height")):
        assert ring[side] + ring[size] / 2 == pytest.approx(point[side] + point[size] / 2, abs=3)
    report.wait_for_timeout(600)  # a second click any sooner would be a double one
    eventually(lambda: reach(min)).click(force=True)
    report.locator("#explorer-card[data-kept=false]").wait_for()
    eventually(lambda: require_design_at(report, max, best))


def test_each_check_can_fail(site):
    with pytest.raises(AssertionError, match="dead link"):
        follow(site.page, re.sub("[0-9a-f]{32}", "0" * 32, site.to_report), PREVIEW)
    page = site.context.new_page()
    page.set_content(
        '<a href="#gone">x</a><div class="js-plotly-plot" style="width: 3000px">x</div><figure><img></figure>'
    )
    for check, message in (
        (follow_anchors, "dead link"),
        (lambda page: chart_points(page, 1), "empty chart"),
        (lambda page: point_at(page, min), "not drawn"),
        (require_pictures, "empty chart"),
        (require_fits, "wider than the screen"),
    ):
        with pytest.raises(AssertionError, match=message):
            check(page)
