import weakref

import pytest
import torch

from prag_ray.data.storage.location import Location
from prag_ray.evidence.points import Point
from prag_ray.learn.loop import Loop
from prag_ray.wording.config import ReaderConfig, TuningConfig
from prag_ray.wording.language_model import LanguageModel, starting_adapter
from prag_ray.wording.readers.choice import READERS, open_reader
from prag_ray.wording.readers.native import NativeReader
from prag_ray.wording.readers.reader import DECLINE, doubt, prompt
from prag_ray.wording.tuning.drafts import draft
from prag_ray.wording.tuning.examples import Example
from prag_ray.wording.tuning.lesson import ReaderLesson

SMALL = ReaderConfig(model="google/flan-t5-small", cpu_precision="float32", batch_tokens=100)
PASSAGES = [
    "I love how the padded hip belt makes heavy loads comfortable.",
    "My uncle took it to the coast last spring.",
    "The zip jams every single time.",
]
PROMPTS = [prompt(SMALL, "positive", [], [passage]) for passage in PASSAGES]


@pytest.fixture(scope="module", params=READERS)
def reader(request):
    """What every reader must do. A new one is tested as soon as `READERS` names it."""
    return request.param(LanguageModel(SMALL, None), "cpu", 1)


@pytest.fixture(scope="module")
def plain():
    """The tokenizer, and the model as transformers runs it."""
    language = LanguageModel(SMALL, None)
    return language.tokenizer, language.load()


def test_a_reader_agrees_with_transformers_one_prompt_at_a_time(reader, plain):
    tokenizer, model = plain
    inputs = [tokenizer(text, return_tensors="pt") for text in PROMPTS]
    limits = {"min_new_tokens": SMALL.min_tokens, "max_new_tokens": SMALL.max_tokens}
    written = [
        model.generate(**i, **limits, output_scores=True, return_dict_in_generate=True)
        for i in inputs
    ]
    texts, surprises = zip(*reader.answer(PROMPTS), strict=True)
    assert list(texts) == [
        tokenizer.decode(w.sequences[0], skip_special_tokens=True) for w in written
    ]
    chances = (model.compute_transition_scores(w.sequences, w.scores, None, True) for w in written)
    assert surprises == pytest.approx([-each.sum().item() for each in chances], rel=0.01)

    decline = torch.tensor([tokenizer.encode(DECLINE, add_special_tokens=False)])
    doubts = [(-model(**i, labels=decline).loss).exp().item() for i in inputs]
    assert doubt(reader, PROMPTS) == pytest.approx(doubts, rel=0.01)
    labels = [torch.tensor([tokenizer.encode(text)]) for text in PASSAGES]
    whole = [
        model(**i, labels=t).loss.item() * t.numel() for i, t in zip(inputs, labels, strict=True)
    ]
    assert reader.surprise(PROMPTS, PASSAGES) == pytest.approx(whole, rel=0.01)
    rests = reader.surprise(PROMPTS, PASSAGES, given=1)
    assert all(0 < rest < each for rest, each in zip(rests, whole, strict=True))


def test_a_reader_takes_no_prompts_and_odd_ones(reader):
    assert reader.answer([]) == reader.surprise([], []) == []
    odd = ["", "好 " * 5, "long " * 5000]
    assert [answer.surprise >= 0 for answer in reader.answer(odd)] == [True] * 3
    assert all(0 <= chance <= 1 for chance in doubt(reader, odd))


def test_an_answer_does_not_keep_every_steps_scores(plain):
    def watch(_, scores):
        alive.append(sum(each() is not None for each in seen))
        seen.append(weakref.ref(scores))
        return scores

    language, seen, alive = LanguageModel(SMALL, None), [], []
    prompts, limits = language.prompt_tokens(PROMPTS), {"min_new_tokens": 9, "max_new_tokens": 9}
    language.generate(plain[1], prompts, logits_processor=[watch], **limits)
    assert len(alive) == 9 and max(alive) <= 1


def test_a_reader_that_runs_out_of_memory_gives_the_same(plain, monkeypatch):
    def cramped(_, inputs):
        if len(inputs[0]) > 1:
            refused.append(True)
            raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(LanguageModel, "load", lambda *_: plain[1])
    reader, refused = NativeReader(LanguageModel(SMALL, None), "cpu", 1), []
    texts, doubts = [answer.text for answer in reader.answer(PROMPTS)], doubt(reader, PROMPTS)
    with plain[1].lm_head.register_forward_pre_hook(cramped):
        assert [answer.text for answer in reader.answer(PROMPTS)] == texts
        assert doubt(reader, PROMPTS) == pytest.approx(doubts, rel=0.01)
    assert len(refused) == 2


def test_the_default_reader_rewrites_reasons_and_doubts_the_rest():
    tuned = open_reader(ReaderConfig(), starting_adapter(ReaderConfig()))
    [answer] = tuned.answer(PROMPTS[:1])
    assert answer.text == "The padded hip belt makes heavy loads comfortable."
    assert 0 < answer.surprise < 1
    texts = [answer.text, "Comfortable padded hip belt, good for heavy loads."]
    whole, fragment = tuned.surprise([prompt(SMALL, "positive", [], [t]) for t in texts], texts)
    assert whole < 0.3 < 2 < fragment
    reason, story, complaint = doubt(tuned, PROMPTS)
    assert reason < 0.1 < 0.8 < min(story, complaint)
    assert starting_adapter(SMALL) is None


@pytest.mark.slow
def test_a_chat_model_reads_drafts_and_is_tuned(tmp_path):
    config = SMALL.model_copy(
        update={
            "model": "HuggingFaceTB/SmolLM2-135M-Instruct",
            "max_tokens": 10,
            "min_tokens": 0,
            "batch_tokens": 999,
        }
    )
    point = Point(0, "positive", (PASSAGES[0],), ("padded",), (), 1)
    assert "padded" in next(draft(LanguageModel(config, None), [point], "cpu")).text.lower()

    examples = [
        Example("positive", (), PASSAGES[0], "Soft belt."),
        Example("positive", (), PASSAGES[1], DECLINE),
    ]
    tuning = TuningConfig(epochs=14, learning_rate=2e-3)
    torch.manual_seed(0)
    lesson = ReaderLesson(examples, config, tuning, None, "cpu")
    list(Loop(lesson, tuning, seed=0).epochs())
    lesson.save(Location.of(tmp_path))
    tuned = open_reader(config, tmp_path / "adapter")
    assert tuned.answer(PROMPTS)[0].text == "Soft belt."
    assert [chance > 0.5 for chance in doubt(tuned, PROMPTS[:2])] == [False, True]


def test_the_questions_are_settings():
    config = ReaderConfig(negative_question="What {broke}?")
    assert (
        prompt(config, "negative", ["zip", "seam"], ["A.", "B."])
        == "What {broke}? [zip, seam] A. B."
    )
