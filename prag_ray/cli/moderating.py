"""What `prag moderate` says once it has applied something."""

from collections.abc import Mapping

from prag_ray.data.storage.location import Location
from prag_ray.moderation.record import Record


def show_applied(counts: Mapping[str, int], folder: str) -> None:
    if "gone" in counts:
        kinds = ("approved", "edited", "hidden", "cleared")
        print(", ".join(f"{counts[kind]:,} {kind}" for kind in kinds) + ".")
    if gone := counts.get("gone"):
        print(f"{gone:,} rows to approve or edit were left out, as the model no longer has them.")
    if again := counts.get("shown_again"):
        print(f"{again:,} of them were hidden until now, and can be shown again.")
    if "banned" in counts:
        print(f"{counts['banned']:,} phrases are banned.")
    if Record(Location.of(folder)).rules().approved_only:
        print("Only approved sentences are shown.")
    print("This holds at once. `prag run` rewrites summaries/, explanations/ and the report.")
