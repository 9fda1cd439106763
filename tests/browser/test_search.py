"""From the search box to the match on the screen, and back."""

from runtree.store.sketches import Pack
from tests.browser.drivers import wait_until
from tests.browser.tab import Tab
from tests.generate.webbrain import START, call, run, tool
from tests.sketching import bitmap

# The text of the first mark in an element, if nothing covers it and it is not scrolled away.
MARK_IN_SIGHT = """selector => {
    const mark = document.querySelector(`${selector} mark`), box = mark.getClientRects()[0];
    return document.elementFromPoint(box.x + 2, box.y + 4) === mark && mark.textContent;
}"""
SKETCHES = """async () => {
    const result = request => new Promise(resolve => request.onsuccess = () => resolve(request.result));
    const table = (await result(indexedDB.open("runtree"))).transaction("sketches").objectStore("sketches");
    return (await result(table.getAll())).map(row => [...row.value]);
}"""


def test_a_hit_and_find_bring_a_match_past_the_cut_into_sight(tab, tmp_path):
    output = tool("read", result="hay\n" * 4000 + "the Needle\n" + "hay\n" * 200 + "a thimble")
    tab.import_runs(tmp_path, [run("a", events=[*call(1), output]), run("b", "t")]).open_run("b")
    tab.fill("#search", "needle tool:read").click(".hit")
    assert tab.page.evaluate(MARK_IN_SIGHT, "#inspector") == "Needle"
    assert tab.view("History").page.evaluate(MARK_IN_SIGHT, "#view") == "Needle"
    tab.fill("#find", "THIMBLE")
    for _ in range(2):
        assert [tab.page.evaluate(MARK_IN_SIGHT, each) for each in ("#view", "#inspector")] == ["thimble"] * 2
        tab.reload()
    assert tab.click("#back-to-hits a").text("#hits h2") == "1 match in 1 session"
    assert tab.open_run("b").fill("#search", "hay").press("Escape").shown_run == "b"


def test_sketches_hide_no_text(tab, tmp_path):
    texts = {"a": "Größe " + "hay " * 3000, "b": "straw " * 50_000 + "在庫 end"}
    tab.import_runs(tmp_path, [run(name, name, events=call(1, text)) for name, text in texts.items()])
    complete, *packs = map(bytes, tab.page.evaluate(SKETCHES))
    bitmaps = sorted((each for pack in packs for each in Pack.decode(pack).bitmaps.values()), key=len)
    hay, straw = (
        bitmap(text, len(each)) for text, each in zip((b"hay hay", b"straw straw"), bitmaps[-2:], strict=True)
    )
    assert complete == b""
    for least, stored in zip((hay, straw), bitmaps[-2:], strict=True):
        assert int.from_bytes(stored) & int.from_bytes(least) == int.from_bytes(least)
        assert int.from_bytes(stored).bit_count() < 99
    for sought, shown in (("grösse h", "Größe h"), ("在庫 END", "在庫 end")):
        assert tab.fill("#search", sought).page.locator(".hit mark").all_inner_texts() == [shown]


def test_results_keep_their_place_and_typing_makes_one_history_entry(extension, tmp_path):
    # A page of its own, since a used one may have the 50 entries that a browser keeps.
    tab = Tab(extension, extension.open(extension.context.new_page()))

    def entries():
        return tab.page.evaluate("history.length")

    def top():
        return tab.page.evaluate("document.getElementById('hits').scrollTop")

    tab.import_runs(tmp_path, [run(f"r{at}", started=START - at, events=call(1, "needle")) for at in range(70)])
    before = entries()
    tab.press("/", *"needle").press_button("Find more")
    wait_until(lambda: f"top={round(top())}" in tab.address, "the place to be in the address")
    place = top()
    assert (entries(), tab.text("#hits h2"), place > 0) == (before + 1, "70 matches in 1 session", True)
    assert (tab.reload().page.locator(".hit").count(), top()) == (70, place)
    tab.page.dispatch_event(".hit >> nth=49", "click")  # Playwright's own click may scroll the list first
    assert tab.ready().shown_run == "r49"
    tab.page.evaluate("history.back()")
    tab.page.wait_for_selector("#hits")
    assert (tab.ready().page.locator(".hit").count(), top()) == (70, place)

    tab.go("#")
    before = entries()
    tab.click("#date-menu summary").page.focus("[name=since]")
    tab.press(*"09152026")
    assert (entries(), tab.address) == (before + 1, "#since=2026-09-15")
