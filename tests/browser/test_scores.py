"""An evaluation's scores, from a log that is packed with zstd."""

from tests.generate.inspect_ai import archive, log, model, sample


def test_a_score_is_shown_and_can_be_filtered_on(tab, tmp_path):
    tab.load_example()
    assert not tab.page.is_visible("#filter-score")

    path = tmp_path / "sums.eval"
    path.write_bytes(archive(log(sample([model()], uuid="a"), sample([model()], 2, score="I", uuid="b"))))
    tab.import_files(path).go("")
    tab.page.select_option("#filter-score", "I")
    assert tab.ready().rows() == ["2_epoch_1-b", "  2_epoch_1-b:1"]
    assert "score I" in tab.session("2_epoch_1-b").inner_text()
    assert "score I" in tab.open_run("2_epoch_1-b:1").text("[data-detail-run] .facts")
