"""Downloads the pretrained models of a preset: python -m prag_ray.pipeline.models [CONFIG]"""

import sys

from prag_ray.encode.encoder import Encoder
from prag_ray.evidence.entailment import Entailment
from prag_ray.evidence.mentions.tagger import Bridge, warm_tagger
from prag_ray.retrieve.keyword_heads import DecoderHead
from prag_ray.wording.language_model import LanguageModel
from prag_ray.wording.names import Names
from prag_ray.wording.stars import Stars
from prag_ray.workspace.settings import Settings, resolve


def download(settings: Settings) -> None:
    """Each is loaded, which fetches the files that a run reads and no others."""
    Encoder(settings.encoder)
    warm_tagger("cpu", 1)
    Bridge("cpu", 1)
    Stars(settings.check)
    Names(settings.check)
    Entailment("points.model", settings.points.model, 1)
    Entailment("check.model", settings.check.model, 1)
    Entailment("evaluate.judge_model", settings.evaluate.judge_model, 1)
    reader = LanguageModel(settings.reader, None)
    reader.prompt_tokens(["."])
    reader.load()
    if settings.keywords.head == "gpt2":
        DecoderHead.pretrained(1, ["word"], settings.keywords)


if __name__ == "__main__":
    download(resolve({}, next(iter(sys.argv[1:]), None), {}))
