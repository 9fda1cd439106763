"""Checks that the tests of Compare and Statistics share."""

_DAMAGE = """async ([table, piece]) => {
    const done = (request) => new Promise((resolve) => { request.onsuccess = () => resolve(request.result) });
    const database = await done(indexedDB.open("runtree"));
    const [key] = await done(database.transaction("runs").objectStore("runs").getAllKeys());
    const store = database.transaction(table, "readwrite").objectStore(table);
    const row = await done(store.get(key + piece));
    await done(store.put({...row, value: row.value.map((byte) => byte === 10 ? byte : 63)}, key + piece));
    database.close();
}"""


def damage(tab, table, piece=""):
    """Spoils the record of the newest run, or one of its parts, by turning all but its line breaks into `?`."""
    tab.page.evaluate(_DAMAGE, [table, piece])


def refresh_in_place(tab, scroller):
    """Refreshes without moving the focus, and asserts that focus and scroll are kept."""
    page = tab.page
    page.eval_on_selector(scroller, "list => { list.scrollTop = 60; window.focused = document.activeElement }")
    page.get_by_role("button", name="Refresh").dispatch_event("click")
    tab.ready()
    kept = "list => [list.scrollTop, document.activeElement === window.focused, list.contains(window.focused)]"
    assert page.eval_on_selector(scroller, kept) == [60, True, True]


def violations(tab, axe_path, selector):
    tab.page.evaluate(axe_path.read_text())
    found = tab.page.evaluate("async (selector) => (await axe.run(selector)).violations", selector)
    return [(each["id"], each["nodes"][0]["html"]) for each in found]
