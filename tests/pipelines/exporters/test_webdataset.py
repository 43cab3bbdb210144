import webdataset


def test_webdataset_reads_every_page(export_once, stored_rows):
    paths = sorted(map(str, export_once("webdataset").glob("*.tar")))
    samples = list(webdataset.WebDataset(paths, shardshuffle=False).decode("pil"))
    assert [sample["__key__"] for sample in samples] == list(stored_rows)
    for sample in samples:
        assert sample["png"].width == sample["json"]["width"]
        assert sample["json"]["words"] == stored_rows[sample["__key__"]]["words"]
