import pytest
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from prag_ray import UserError
from prag_ray.explain import reader
from prag_ray.explain.check import Check
from prag_ray.explain.config import CheckConfig, ReaderConfig
from prag_ray.explain.reader import Reader, prompt

CONFIG = ReaderConfig(model="google/flan-t5-small", cpu_precision="float32", batch_tokens=100)
PASSAGES = [
    "I love how the padded hip belt makes heavy loads comfortable.",
    "The seams are taped.",
    "We pitched it in a gale on the coast, and the poles held all night without bending.",
]
PROMPTS = [prompt(CONFIG, "positive", ["belt"], [passage]) for passage in PASSAGES]


def test_both_runtimes_write_what_generate_writes_one_prompt_at_a_time(monkeypatch):
    tokenizer = AutoTokenizer.from_pretrained(CONFIG.model)
    model = AutoModelForSeq2SeqLM.from_pretrained(CONFIG.model)
    limits = {"min_new_tokens": CONFIG.min_tokens, "max_new_tokens": CONFIG.max_tokens}
    slow = [model.generate(**tokenizer(p, return_tensors="pt"), **limits)[0] for p in PROMPTS]
    expected = tokenizer.batch_decode(slow, skip_special_tokens=True)
    assert Reader(CONFIG).answer(PROMPTS) == expected
    monkeypatch.setattr(reader, "_CONVERTIBLE", set())
    assert Reader(CONFIG).answer(PROMPTS) == expected


def test_the_questions_are_settings():
    config = ReaderConfig(negative_question="What {broke}?")
    assert (
        prompt(config, "negative", ["zip", "seam"], ["A.", "B."])
        == "What {broke}? [zip, seam] A. B."
    )


def test_the_check_passes_only_what_follows():
    wordings = [
        "The hip belt is padded.",
        "The hip belt is uncomfortable.",
        "It has a rain cover.",
        "Padded belt",
    ]
    assert Check(CheckConfig()).passes([PASSAGES[0]] * 4, wordings) == [True, False, False, False]


def test_the_check_refuses_a_model_that_cannot_judge():
    with pytest.raises(UserError, match=r"check\.model.*NLI"):
        Check(CheckConfig(model="sentence-transformers/all-MiniLM-L6-v2"))
