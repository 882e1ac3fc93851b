import pytest

from datamodules.corpora.layouts import open_corpus
from datamodules.documents import load_documents
from datamodules.text.processor import TextRecipe
from evaluation.scoring import rouge
from stas_core.store import Store


@pytest.mark.parametrize(
    ("name", "count", "by_the_perl_script"),
    [("cnndm", 3000, [37.9, 16.2, 34.2]), ("cnn-cased", 541, [30.4, 11.9, 27.1])],
)
def test_lead3_on_the_whole_test_split(shared_data, tmp_path, name, count, by_the_perl_script):
    corpus, recipe = open_corpus(shared_data / name), TextRecipe("builtin", ptb=False)
    documents = list(load_documents(Store(tmp_path), corpus, "test", None, 0, recipe))
    scores = rouge([d.sentences[:3] for d in documents], [d.references for d in documents], "exact")
    assert len(documents) == count
    assert scores.mean(axis=0) == pytest.approx(by_the_perl_script, abs=0.2)
