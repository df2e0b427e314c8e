"""Settings of the evaluation."""

from pydantic import NonNegativeInt, PositiveInt

from prag_ray.data.config import Config


class EvaluateConfig(Config):
    pairs: PositiveInt = 2000
    judged: NonNegativeInt = 300
    judge_model: str = "cross-encoder/nli-MiniLM2-L6-H768"
    mauve_model: str = "openai-community/gpt2"
    agreement: bool = True
