import datasets


def test_datasets_loads_a_dataset_with_decoded_images(dataset, tmp_path):
    loaded = datasets.load_dataset(str(dataset), cache_dir=str(tmp_path))
    assert sum(map(len, loaded.values())) == 30
    row = loaded["validation"][0]
    assert row["image"].size == (row["width"], row["height"])
