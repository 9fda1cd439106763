"""axe-core over every view and dialog, in both themes."""

from tests.generate.webbrain import run, write

# Every colour is a `light-dark()`, so setting the scheme is all that the system's choice does.
AUDIT = """async () => {
    const found = [];
    for (const scheme of ["light", "dark"]) {
        document.documentElement.style.colorScheme = scheme;
        const {violations} = await axe.run({resultTypes: ["violations"]});
        found.push(...violations.flatMap(({id, nodes}) => nodes.map(({html}) => `${scheme} ${id}: ${html}`)));
    }
    return found;
}"""


def test_no_view_has_a_violation(tab, axe_path, tmp_path):
    tab.page.evaluate(axe_path.read_text())
    found = {}

    def audit(name):
        found[name] = tab.page.evaluate(AUDIT)

    audit("welcome")
    (tmp_path / "cut.json").write_text("{")
    tab.load_example().import_files(write(tmp_path / "orphan.json", [run("a", parent="gone")]), tmp_path / "cut.json")
    tab.press("e")
    for view in ("Timeline", "Trajectory", "Statistics", "History", "Changes"):
        tab.view(view)
        audit(view)
    tab.click("#header .crumbs a >> nth=0").view("Outline")
    audit("Outline")
    tab.click("#tree .run:has-text('rewound')").click("#compare-menu summary")
    audit("menu")
    tab.click("#compare-offers a >> nth=0")
    audit("compare")
    tab.open_run("a").fill("#search", "test")
    audit("search")
    tab.open_run("a")
    for button in ("Import", "Export"):
        tab.press_button(button)
        audit(button)
        tab.press("Escape")
    tab.click("#top-menu summary").press_button("Keys")
    audit("keys")
    assert {name: violations for name, violations in found.items() if violations} == {}
