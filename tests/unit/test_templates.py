"""Conventions of the templates and stylesheets, which no formatter holds."""

from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
VIEWS = CHECKOUT / "py/runtree/views"
LONGEST_LINE = 160


def test_no_line_of_a_template_is_too_long():
    too_long = [
        f"{path.relative_to(CHECKOUT)}:{number}"
        for path in [*VIEWS.rglob("*.html"), CHECKOUT / "static/traces.html"]
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if len(line) > LONGEST_LINE
    ]
    assert too_long == []


def test_each_stylesheet_has_the_name_of_a_feature():
    sheets = {path.stem for path in (CHECKOUT / "static/css").glob("*.css")}
    assert sheets
    assert sheets <= {path.name for path in VIEWS.iterdir()}
