"""A run's settings: a preset or a file, with `--set` on top."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from prag_ray.baselines.config import (
    CompareConfig,
    Gpt2Config,
    OptimusConfig,
    PeterConfig,
    PretrainedConfig,
    RecurrentConfig,
)
from prag_ray.baskets.config import BasketsConfig
from prag_ray.data.config import AS_TYPED, Config, DataConfig, EventsConfig, Share
from prag_ray.encode.config import Device, EncoderConfig
from prag_ray.errors import UserError
from prag_ray.evidence.config import PointsConfig, TopicsConfig
from prag_ray.explain.config import ExplainConfig, SummariesConfig
from prag_ray.metrics.config import EvaluateConfig
from prag_ray.moderation.config import ModerationConfig
from prag_ray.retrieve.config import KeywordConfig, MarginalConfig, RetrieverConfig
from prag_ray.sessions.config import GruConfig, NeighboursConfig, RankerConfig, SessionsConfig
from prag_ray.wording.config import CheckConfig, ReaderConfig, RemoteConfig, TuningConfig

PRESETS = Path(__file__).parents[1] / "presets"

_UNPRINTED = ("remote.url", "remote.key_variable")  # a key may be typed there by mistake


class ComputeConfig(Config):
    """Where the work runs. Changing it makes no finished stage run again."""

    device: Device = "cpu"
    actors: PositiveInt | None = None
    gpu_share: Annotated[float, Field(gt=0, le=1)] = 1
    train_workers: PositiveInt = 1
    wait_seconds: NonNegativeInt = 60


class ServeConfig(Config):
    recommenders: PositiveInt = 1
    explainers: PositiveInt = 1
    threads: PositiveInt = 1
    gpus: Share = 0
    queue: PositiveInt = 32
    poll_seconds: PositiveFloat = 2
    log: str = ""


class Settings(Config):
    seed: NonNegativeInt = 0
    compute: ComputeConfig = ComputeConfig()
    data: DataConfig = DataConfig()
    encoder: EncoderConfig = EncoderConfig()
    retriever: RetrieverConfig = RetrieverConfig()
    keywords: KeywordConfig = KeywordConfig()
    marginal: MarginalConfig = MarginalConfig()
    topics: TopicsConfig = TopicsConfig()
    points: PointsConfig = PointsConfig()
    summaries: SummariesConfig = SummariesConfig()
    explain: ExplainConfig = ExplainConfig()
    reader: ReaderConfig = ReaderConfig()
    remote: RemoteConfig = RemoteConfig()
    tuning: TuningConfig = TuningConfig()
    check: CheckConfig = CheckConfig()
    moderation: ModerationConfig = ModerationConfig()
    events: EventsConfig = EventsConfig()
    sessions: SessionsConfig = SessionsConfig()
    sknn: NeighboursConfig = NeighboursConfig()
    wknn: NeighboursConfig = NeighboursConfig(neighbours=300, sample=1000)
    gru4rec: GruConfig = GruConfig()
    ranker: RankerConfig = RankerConfig()
    baskets: BasketsConfig = BasketsConfig()
    evaluate: EvaluateConfig = EvaluateConfig()
    compare: CompareConfig = CompareConfig()
    att2seq: RecurrentConfig = RecurrentConfig()
    nrt: RecurrentConfig = RecurrentConfig()
    peter: PeterConfig = PeterConfig()
    pepler: Gpt2Config = Gpt2Config()
    sum: PretrainedConfig = PretrainedConfig()
    optimus: OptimusConfig = OptimusConfig()
    serve: ServeConfig = ServeConfig()

    def flat(self) -> dict[str, Any]:
        """Every value under its `section.key`."""
        return _flatten(self.model_dump(mode="json"))


def resolve(
    remembered: Mapping[str, Any], config: str | None, changes: Mapping[str, Any]
) -> Settings:
    """`config` replaces what the workspace remembers, and `changes` apply to either."""
    values = _flatten(remembered if config is None else _read(config)) | _flatten(changes)
    known = Settings().flat()
    nested: dict[str, Any] = {}
    for name, value in values.items():
        if name not in known:
            near = difflib.get_close_matches(name, known, 1, 0)[0]
            raise UserError(f"{name}: no such setting. Did you mean {near}?")
        if names_a_model(name, value) and Path(value).expanduser().is_dir():
            value = str(Path(value).expanduser().absolute())  # workers start in other folders
        if name == "serve.log" and value and isinstance(value, str):
            value = str(Path(value).expanduser().absolute())
        section, _, key = name.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[key] = value
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"][:2]))
        given = f"={values[name]}" if name in values and name not in _UNPRINTED else ""
        raise UserError(f"{name}{given}: {fault['msg'].removeprefix('Value error, ')}.") from None


def names_a_model(name: str, value: Any) -> bool:
    """Whether the setting holds the name or folder of a pretrained model or an adapter."""
    if name == "reader.adapter":
        return value not in ("bundled", "none") and isinstance(value, str)
    return (
        name.endswith("model")
        and name not in ("sessions.model", "remote.model")
        and isinstance(value, str)
    )


def parse_value(name: str, text: str) -> Any:
    """The value in `--set name=text`. A setting that holds text takes it as typed."""
    if isinstance(Settings().flat().get(name), str) or name in AS_TYPED:
        return text
    if name == "remote.model" and text not in ("", "null"):
        return text
    try:
        value = yaml.safe_load(text)
    except yaml.YAMLError:
        return text
    return text if isinstance(value, dict) and "." in name else value  # a colon within a value


def _read(config: str) -> Mapping[str, Any]:
    presets = {file.stem: file for file in sorted(PRESETS.glob("*.yaml"))}
    file = presets.get(config, Path(config).expanduser())
    if not file.is_file():
        raise UserError(
            f"--config {config}: not found. Give a YAML file or one of {', '.join(presets)}."
        )
    try:
        values = yaml.safe_load(file.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise UserError(f"{config}: not valid YAML ({' '.join(str(error).split())}).") from None
    if not isinstance(values, dict):
        raise UserError(
            f"{config}: not a set of sections. Write 'section:' with its keys below it."
        )
    return values


def _flatten(values: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, Mapping) and name not in AS_TYPED:
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            flat[str(name)] = value
    return flat
