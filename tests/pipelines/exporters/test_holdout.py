import pytest

from pipelines.exporters.holdout import DocumentSummary, choose_holdout
from schemas.errors import InputError


def list_documents(count, identity="a"):
    return [f"{identity}-{index:09d}" for index in range(count)]


@pytest.mark.parametrize("count", [2, 3, 8])
def test_choose_holdout_leaves_a_table_on_each_side(count):
    for identity in range(200):
        documents = list_documents(count, identity)
        summaries = [DocumentSummary(document, index < 2) for index, document in enumerate(documents)]
        holdout = choose_holdout(summaries, "pages")
        assert holdout.is_held_out(documents[0]) != holdout.is_held_out(documents[1])


def test_choose_holdout_takes_a_tenth_of_a_large_dataset():
    documents = list_documents(5000)
    holdout = choose_holdout((DocumentSummary(document, False) for document in documents), "pages")
    assert sum(map(holdout.is_held_out, documents)) == pytest.approx(500, abs=60)


def test_choose_holdout_refuses_a_single_document():
    with pytest.raises(InputError, match="pages has only one training document"):
        choose_holdout([DocumentSummary("a-0", True)] * 3, "pages")
