import pytest
import torch

from prag_ray.data.storage.location import Location
from prag_ray.evidence.points import Point
from prag_ray.learn.loop import Loop
from prag_ray.wording.config import ReaderConfig, TuningConfig
from prag_ray.wording.language_model import LanguageModel, starting_adapter
from prag_ray.wording.readers import reader
from prag_ray.wording.readers.reader import DECLINE, Reader, prompt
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


def test_both_runtimes_agree_with_transformers_one_prompt_at_a_time(monkeypatch):
    language = LanguageModel(SMALL, None)
    tokenizer, model = language.tokenizer, language.load()
    inputs = [tokenizer(text, return_tensors="pt") for text in PROMPTS]
    limits = {"min_new_tokens": SMALL.min_tokens, "max_new_tokens": SMALL.max_tokens}
    answers = [
        tokenizer.decode(model.generate(**i, **limits)[0], skip_special_tokens=True) for i in inputs
    ]
    decline = torch.tensor([tokenizer.encode(DECLINE, add_special_tokens=False)])
    doubts = [(-model(**i, labels=decline).loss).exp().item() for i in inputs]
    fast = Reader(SMALL, None)
    monkeypatch.setattr(reader, "_CONVERTIBLE", set())
    surprises = []
    for runtime in (fast, Reader(SMALL, None)):
        texts, found = zip(*runtime.answer(PROMPTS), strict=True)
        assert list(texts) == answers
        assert runtime.doubt(PROMPTS) == pytest.approx(doubts, rel=0.01)
        surprises.append([*found, *runtime.surprise(PROMPTS, PASSAGES)])
    assert surprises[0] == pytest.approx(surprises[1], rel=0.01)


def test_the_default_reader_rewrites_reasons_and_doubts_the_rest():
    tuned = Reader(ReaderConfig(), starting_adapter(ReaderConfig()))
    [answer] = tuned.answer(PROMPTS[:1])
    assert answer.text == "The padded hip belt makes heavy loads comfortable."
    assert 0 < answer.surprise < 1
    texts = [answer.text, "Comfortable padded hip belt, good for heavy loads."]
    whole, fragment = tuned.surprise([prompt(SMALL, "positive", [], [t]) for t in texts], texts)
    assert whole < 0.3 < 2 < fragment
    reason, story, complaint = tuned.doubt(PROMPTS)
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
    tuned = Reader(config, tmp_path / "adapter")
    assert tuned.answer(PROMPTS)[0].text == "Soft belt."
    assert [doubt > 0.5 for doubt in tuned.doubt(PROMPTS[:2])] == [False, True]


def test_the_questions_are_settings():
    config = ReaderConfig(negative_question="What {broke}?")
    assert (
        prompt(config, "negative", ["zip", "seam"], ["A.", "B."])
        == "What {broke}? [zip, seam] A. B."
    )
