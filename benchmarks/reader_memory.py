"""The reader's memory for one batch of the `gpu` preset: python benchmarks/reader_memory.py

It runs the GPU's code in bf16 on the CPU, and adds up the tensors that are alive at once. Answers
are of full length. Memory is in proportion to the prompts, so a few stand for the whole batch.
"""

from collections.abc import Callable
from functools import partial
from itertools import accumulate

import torch

from prag_ray.wording.language_model import LanguageModel
from prag_ray.workspace.settings import resolve

PROMPTS = 2


def peak(work: Callable[[], object]) -> int:
    """Bytes."""
    with torch.profiler.profile(profile_memory=True) as profile, torch.inference_mode():
        work()
    events = [e for e in profile.profiler.kineto_results.events() if e.name() == "[memory]"]
    return max(accumulate(e.nbytes() for e in sorted(events, key=lambda e: e.start_ns())))


def main() -> None:
    config = resolve({}, "gpu", {}).reader
    language = LanguageModel(config, None)
    model = language.load(torch.bfloat16)
    print(f"weights: {model.get_memory_footprint() / 2**30:.1f} GiB")
    for length in (16, 64, config.prompt_tokens):
        prompts = [list(range(100, 100 + length))] * PROMPTS
        used = peak(partial(language.generate, model, prompts, min_new_tokens=config.max_tokens))
        rows = config.batch_tokens // length
        print(f"answering {rows} prompts of {length}: {used * rows / PROMPTS / 2**30:.1f} GiB")
        used, rows = peak(partial(language.surprise, model, prompts, prompts)), rows // 2
        print(f"scoring {rows} answers of {length}: {used * rows / PROMPTS / 2**30:.1f} GiB")


if __name__ == "__main__":
    main()
