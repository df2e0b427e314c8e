"""Each user and each item has a planted word, which a baseline must recover for unseen pairs."""

import numpy as np
import pytest
import torch
import transformers as hf

from prag_ray.baselines import config
from prag_ray.baselines.base import Pairs, Setup
from prag_ray.baselines.lesson import BaselineLesson, load, neighbours, rated, written
from prag_ray.data.storage.location import Location
from prag_ray.learn.loop import Loop
from prag_ray.stages.compare.baselines import BASELINES, kind_of

USERS = ["red", "green", "blue", "black", "white", "brown", "pink", "gold"]
ITEMS = ["dog", "cat", "bird", "fish", "horse", "bear", "lion", "wolf"]
FAST = {"batch_size": 16, "epochs": 5, "patience": 5, "learning_rate": 5e-3}


@pytest.fixture(scope="module")
def configs(tmp_path_factory):
    """Tiny networks with random weights, and a tokenizer of whole words."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = ["<pad>", "</s>", "<unk>", "a", "fine", *USERS, *ITEMS]
    core = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token="<pad>", eos_token="</s>"
    )
    folder, shared = tmp_path_factory.mktemp("models"), {"vocab_size": len(words)}
    torch.manual_seed(0)
    bert = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    t5 = {"d_model": 32, "d_ff": 32, "d_kv": 16, "num_heads": 2, "decoder_start_token_id": 0}
    networks = {
        "gpt2": hf.GPT2Model(hf.GPT2Config(n_embd=32, n_head=2, n_layer=1, **shared)),
        "bert": hf.BertModel(hf.BertConfig(num_hidden_layers=1, **bert, **shared)),
        "t5": hf.T5ForConditionalGeneration(hf.T5Config(num_layers=1, **t5, **shared)),
    }
    for name, network in networks.items():
        network.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    gpt2 = {"model": str(folder / "gpt2"), "warm_epochs": 5, **FAST}
    return {
        "att2seq": config.RecurrentConfig(width=32, **FAST | {"learning_rate": 0.02}),
        "nrt": config.RecurrentConfig(width=32, **FAST),
        "peter": config.PeterConfig(width=32, layers=1, **FAST),
        "pepler": config.Gpt2Config(**gpt2),
        "sum": config.PretrainedConfig(model=str(folder / "t5"), **FAST),
        "optimus": config.OptimusConfig(
            encoder_model=str(folder / "bert"), latent=16, **gpt2 | {"epochs": 12}
        ),
    }


@pytest.mark.parametrize("name", BASELINES)
def test_planted_words_are_recovered(name, configs, tmp_path):
    users, items = np.divmod(np.arange(32 * 32), 32)
    texts = [f"a {USERS[u % 8]} {ITEMS[i % 8]}" for u, i in zip(users, items, strict=True)]
    evidence = [[f"{text} fine", text] for text in texts]
    pairs = Pairs(
        users, items, (items % 2 - 0.5) * 2, texts, [ITEMS[i % 8] for i in items], evidence
    )
    kind, settings, trained = kind_of(name), configs[BASELINES[name][1]], users != items
    setup = Setup(32, 32, 6, kind.vocabulary(settings, pairs, 100))
    torch.manual_seed(0)
    model = kind(settings, setup)
    for phase, schedule in enumerate(kind.phases(settings)):
        model.begin(phase)
        lesson = BaselineLesson(model, setup, pairs, trained, 1000)
        lesson.valid = lesson.valid[:0]
        list(Loop(lesson, schedule, 0).epochs())
    lesson.save(Location.of(tmp_path))

    unseen = pairs.take(np.arange(8) * 33)._replace(texts=[""] * 8, ratings=np.zeros(8))
    model = load(kind, settings, Location.of(tmp_path))
    said = written(model, unseen)
    for planted in (USERS, ITEMS):  # chance is 1 in 8
        assert sum(word in text.split() for word, text in zip(planted, said, strict=True)) >= 6
    assert written(model, unseen.take(np.array([3]))) == said[3:4]
    if name in ("nrt", "peter", "peter+", "pepler"):
        assert np.corrcoef(rated(model, unseen), np.arange(8) % 2)[0, 1] > 0.5


def test_the_context_task_trains_peter_and_does_not_stop_it(configs):
    pairs = Pairs(*np.zeros((3, 1), int), ["a dog"], [""], [()])
    model = kind_of("peter")(configs["peter"], Setup(1, 1, 3, ["a", "dog"]))
    assert model.train()(pairs)["context"].item() > 0
    assert model.eval()(pairs)["context"].item() == 0


@pytest.mark.parametrize("tuned", [False, True])
def test_optimus_tunes_its_encoder_only_if_asked(configs, tuned):
    kind, settings = (
        kind_of("optimus"),
        configs["optimus"].model_copy(update={"tune_encoder": tuned}),
    )
    pairs = Pairs(*np.zeros((3, 2), int), ["a dog", "a cat"], [""] * 2, [()] * 2)
    model = kind(settings, Setup(1, 1, 3, kind.vocabulary(settings, pairs, 100)))
    model.train()(pairs)["text"].sum().backward()
    # Several workers fail on a trainable weight that gets no gradient.
    assert all((weight.grad is not None) == weight.requires_grad for weight in model.parameters())
    assert {weight.requires_grad for weight in model.bert.encoder.parameters()} == {tuned}


@pytest.mark.parametrize(
    ("losses", "stalled"),
    [([9], False), ([9, 5], False), ([9, 5, 4.94], False), ([9, 5, 4.96], True), ([9, 5, 6], True)],
)
def test_a_pretrained_model_stops_once_it_gains_under_a_hundredth(losses, stalled):
    assert config.PretrainedConfig().has_stalled(losses) is stalled


def test_neighbours_are_other_training_reviews_of_the_item():
    vectors = np.array([[1, 0], [0.8, 0.6], [0, 1], [1, 0], [1, 0]])
    items, trained = np.array([0, 0, 0, 0, 1]), np.array([True, True, True, False, True])
    found = neighbours(items, np.arange(5), vectors, trained, "abcde")
    assert found == [["b"], ["a", "c"], ["b"], ["a", "b"], []]
