"""The search box, and finding within a run."""


def hits(tab):
    return [each.getAttribute("href").split("&")[0] for each in tab.all("#hits .hit")]


def test_a_search_lists_hits_filters_the_tree_and_makes_one_entry_in_the_history(tab):
    for typed in ("t", "tr", "train"):
        tab.fill("#search", typed)
    assert (tab.window.entries, hits(tab)) == (["", "#q=train"], ["#run=fare"])
    assert [row.dataset.run for row in tab.all("[data-run]")] == ["fare"]
    assert (tab.back()["#search"].value, tab["#hits"].hidden) == ("", True)


def test_a_search_keeps_within_the_filter_and_says_so(tab):
    assert tab.go("#model=large").fill("#search", "basket").text("#hits h2") == "No match within the filters"


def test_escape_goes_back_to_the_run_that_gave_way_to_the_results(tab):
    assert tab.go("#run=buy").press("/").fill("#search", "train").address == "#q=train"
    assert tab.press("Escape").address == "#run=buy"


def test_a_hit_opens_its_event_and_leaves_a_way_back(tab):
    tab.go("#view=statistics").fill("#search", "kettle").press("ArrowDown")
    assert tab.document.activeElement is tab[".hit"]
    assert tab.click(".hit").text("#inspector mark") == "kettle"
    assert hits(tab.click("#back-to-hits a")) == ["#run=buy"]


def test_a_key_that_is_typed_in_a_field_is_no_shortcut(tab):
    assert not tab.press("/", "?")["#dialog"].open
    assert "Search everything" in tab.press("Escape", "?").text("#dialog")


def test_find_steps_through_a_run_and_its_descendants_and_wraps_round(tab):
    tab.go("#run=buy").fill("#find", "basket")
    assert (tab.text("#find-count"), tab.state.address.inside) == ("1 of 2", "")
    assert (tab.press("Enter").text("#find-count"), "is paid" in tab.text("#inspector")) == ("2 of 2", True)
    assert tab.press("Enter").text("#find-count") == "1 of 2"
    assert tab.press("Enter", shiftKey=True).text("#find-count") == "2 of 2"
    assert [tab.fill("#find", text).text("#find-count") for text in ("train", "")] == ["No match", ""]


def test_e_steps_through_the_failures_of_a_session(tab):
    tab.go("#session=shop")
    seen = [tab.press(key).text("#inspector") for key in "eeE"]
    assert ["type_text failed" in each for each in seen] == [True, False, True]
    assert (tab.state.address.session, "submit failed" in seen[1]) == ("shop", True)
    assert tab.go("#run=fare").press("e").text("#message").startswith("Nothing failed in this run.")
