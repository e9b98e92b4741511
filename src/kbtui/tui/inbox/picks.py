"""What the curator has ticked for one item, and the decisions that follow from it."""

from dataclasses import dataclass, field

from kbtui.model.ingest import FOLDER, Suggestion
from kbtui.model.schema import Schema
from kbtui.model.triage import Approve, Match, Merge, Review


@dataclass
class Picks:
    """Only departures from the review are kept, so they outlast its being made again."""

    review: Review
    folder: str | None = None
    ticked: dict[tuple[str, str], bool] = field(default_factory=dict)
    left_out: set[str] = field(default_factory=set)
    match_path: str = ""

    @property
    def match(self) -> Match | None:
        matches = self.review.matches
        # A contradiction is what the curator must see first.
        ranked = sorted(
            matches, key=lambda each: (each.path != self.match_path, not each.conflicts)
        )
        return ranked[0] if ranked else None

    @property
    def destination(self) -> str:
        return self.folder or self.review.folder

    def is_ticked(self, suggestion: Suggestion) -> bool:
        if suggestion.field == FOLDER:
            return suggestion.value == self.destination
        key = (suggestion.field, suggestion.value)
        return self.ticked.get(key, suggestion in self.review.accepted)

    def toggle(self, suggestion: Suggestion, schema: Schema) -> None:
        if suggestion.field == FOLDER:
            self.folder = suggestion.value
            return
        wanted, spec = not self.is_ticked(suggestion), schema.field(suggestion.field)
        if wanted and not (spec and spec.kind == "list"):
            rivals = (each for each in self.review.suggestions if each.field == suggestion.field)
            self.ticked |= {(each.field, each.value): False for each in rivals}
        self.ticked[suggestion.field, suggestion.value] = wanted

    def approval(self, replaces: str | None = None) -> Approve:
        accepted = tuple(filter(self.is_ticked, self.review.suggestions))
        declined = tuple(each for each in self.review.accepted if each not in accepted)
        folder = self.folder if replaces else self.destination
        return Approve(self.review.item.key, folder, accepted, declined, replaces)

    def merger(self, into: str) -> Merge:
        chosen = tuple(c.chunk_id for c in self.review.cards if c.chunk_id not in self.left_out)
        return Merge(self.review.item.key, into, chosen if self.left_out else None)
