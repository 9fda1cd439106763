"""The Traces tab as a user works it. Every action waits until its result is drawn."""

import json
from urllib.parse import quote

from tests.generate import webbrain


class Tab:
    def __init__(self, extension, page=None):
        self.extension = extension
        self.page = page or extension.new_tab()

    def ready(self, seconds=60):
        self.extension.wait_until_ready(self.page, seconds)
        return self

    def import_files(self, *paths, seconds=60):
        self.page.set_input_files("#import-files", list(paths))
        return self.ready(seconds)

    def import_folder(self, folder, seconds=60):
        self.extension.choose_folder(self.page, "#import-folder", folder)
        return self.ready(seconds)

    def import_runs(self, folder, runs, name="runs.json"):
        """Runs from tests.generate.webbrain."""
        return self.import_files(webbrain.write(folder / name, runs))

    def load_example(self):
        return self.press_button("Load an example")

    def go(self, fragment):
        """As by typing in the address bar."""
        self.page.evaluate("fragment => { location.hash = fragment }", fragment)
        return self.ready()

    def reload(self):
        self.extension.reload(self.page)
        return self

    def click(self, target):
        (self.page.locator(target) if isinstance(target, str) else target).click()
        return self.ready()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.ready()
        return self

    def press_button(self, name):
        return self.click(self.page.get_by_role("button", name=name, exact=True).last)

    def fill(self, selector, text):
        self.page.fill(selector, text)
        return self.ready()

    def view(self, name):
        return self.click(self.page.get_by_role("tab", name=name))

    def session(self, session):
        return self.page.locator(f"[role=treeitem][data-session={json.dumps(session)}]")

    def run(self, run_id):
        return self.page.locator(f"[role=treeitem][data-run={json.dumps(run_id)}]")

    def open_run(self, run_id):
        return self.go(f"#run={quote(run_id, safe='')}")

    def rows(self):
        """The rows of the tree that are in the DOM, drawn as indented lines."""
        return self.page.eval_on_selector_all(
            "[role=treeitem][data-session], [role=treeitem][data-run]",
            """rows => rows.map(({dataset: {run, session, lineage}, ariaLevel}) => "  ".repeat(ariaLevel - 1)
                + (run ?? session) + (["root", "attached", undefined].includes(lineage) ? "" : ` [${lineage}]`))""",
        )

    def back_up(self):
        """The path of the file that is saved."""
        self.click("#top-menu summary").press_button("Back up…")
        path = self.extension.download(self.page, self.page.get_by_role("button", name="Back up", exact=True).click)
        self.ready()
        return path

    def text(self, selector):
        return " ".join(self.page.inner_text(selector).split())

    @property
    def address(self):
        return self.page.evaluate("location.hash")

    @property
    def shown_run(self):
        return self.page.get_attribute("#detail", "data-detail-run")
