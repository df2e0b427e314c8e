import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from prag_ray import UserError
from prag_ray.encode.batches import by_length
from prag_ray.encode.config import EncoderConfig
from prag_ray.encode.encoder import Encoder, unit

TEXTS = [
    "Light.",
    "The tent keeps rain out all night.",
    "Très léger 😀",
    "Light.",
    "word " * 900,
    "",
]


@pytest.fixture(scope="module")
def stock():
    return SentenceTransformer(EncoderConfig().model, device="cpu")


@pytest.mark.parametrize(
    ("precision", "cosine", "of_empty"), [("float32", 0.9999, 0.9999), ("int8", 0.98, 0.96)]
)
def test_the_fast_path_agrees_with_sentence_transformers(stock, precision, cosine, of_empty):
    """An empty text has two tokens to average rounding over, and gives 0.9696 without VNNI."""
    encoder = Encoder(EncoderConfig(cpu_precision=precision, batch_tokens=64))
    assert encoder._fast
    cosines = (encoder.encode(TEXTS) * stock.encode(TEXTS)).sum(1)
    assert cosines[:-1].min() > cosine
    assert cosines[-1] > of_empty
    assert encoder.encode([]).shape == (0, 384)


def test_a_vector_does_not_depend_on_the_other_texts():
    encoder, texts = Encoder(EncoderConfig()), [*TEXTS, "It is light.", "It is dark."]
    np.testing.assert_array_equal(encoder.encode(texts), [encoder.encode([t])[0] for t in texts])


def test_a_folder_with_other_pooling_is_encoded_as_its_authors_meant(stock, tmp_path):
    other = SentenceTransformer(modules=[stock[0], type(stock[1])(384, "cls")], device="cpu")
    other.save(str(tmp_path), create_model_card=False)
    vectors = Encoder(EncoderConfig(model=str(tmp_path))).encode(TEXTS)
    np.testing.assert_allclose(vectors, unit(other.encode(TEXTS)), atol=1e-4)


def test_a_folder_without_a_model_gets_a_message(tmp_path):
    with pytest.raises(UserError, match=r"encoder\.model"):
        Encoder(EncoderConfig(model=str(tmp_path)))


def test_batches_keep_to_the_token_budget_and_results_to_their_order():
    lengths, batches = [3, 50, 4, 9, 3, 10], []
    doubled = by_length(lambda b: batches.append(b) or [2 * n for n in b], lengths, lengths, 20)
    assert doubled == [2 * n for n in lengths]
    assert batches == [[50], [10, 9], [4, 3, 3]]
