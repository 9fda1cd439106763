"""The layout where room is short, and where it changes."""

from playwright.sync_api import expect

from tests.generate.webbrain import run


def box(tab, selector):
    return tab.page.locator(selector).first.bounding_box()


def test_the_first_import_fills_the_tree(tab, tmp_path):
    tab.import_runs(tmp_path, [run(f"r{number}", f"s{number}") for number in range(14)])
    expect(tab.page.locator("#tree [data-session]")).to_have_count(14)


def test_at_twice_the_zoom_nothing_is_crushed(tab):
    size = tab.page.viewport_size
    tab.page.set_viewport_size({"width": 720, "height": 450})
    try:
        tab.load_example().press_button("Dismiss").press("e")
        assert box(tab, "#header h2")["width"] > 150
        assert box(tab, "#inspector")["y"] < 380
        assert box(tab.click("#header .crumbs a >> nth=0").view("Outline"), ".outline .turn")["width"] > 300
        totals = box(tab.click("#overview-entry a"), "#overview-totals")
        assert totals["y"] + totals["height"] <= box(tab, "#overview .box")["y"]
    finally:
        tab.page.set_viewport_size(size)
