"""What public data sets need beyond the names of their columns."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.read.columns import named
from prag_ray.data.read.streams import Stream
from prag_ray.data.read.times import Clock
from prag_ray.data.storage.tables import text_of


def completed(stream: Stream, file: str, dates: str) -> Stream:
    def has(*names: str) -> bool:
        return all(named(stream.schema.names, [name]) for name in names)

    if has("sessionId", "timeframe", "eventdate") and not has("time"):
        return stream.changed(partial(_diginetica, Clock(file, dates)))
    if has("asin", "categories") and not has("title"):  # Amazon lists no titles for videos
        return stream.changed(lambda b: b.append_column("title", pa.nulls(len(b), pa.string())))
    return stream


def _diginetica(clock: Clock, batch: pa.RecordBatch) -> pa.RecordBatch:
    """`timeframe` counts milliseconds from the session's start, and a guest's id is `NA`."""
    days, frames = (
        text_of(batch[named(batch.schema.names, [n])]) for n in ("eventdate", "timeframe")
    )
    starts, offsets = clock.read_all(pc.utf8_trim_whitespace(days)), pc.utf8_trim_whitespace(frames)
    offsets = pc.if_else(pc.match_substring_regex(offsets, r"^\d{1,12}(\.0*)?$"), offsets, None)
    times = pc.add(pa.array(starts, from_pandas=True), offsets.cast(pa.float64()))
    if user := named(batch.schema.names, ["userId"]):
        users = pc.replace_substring_regex(text_of(batch[user]), r"^\s*NA\s*$", "")
        batch = batch.set_column(batch.schema.get_field_index(user), user, users)
    return batch.append_column("time", times.cast(pa.int64()))
