"""Files as people really save them: the same cards as the clean file, or a line and a remedy."""

import unicodedata

import pytest

from tests.builders import snapshot_of

CLEAN = """\
---
kb_id: cafe
type: note
title: Café guide
created: 2026-01-05
updated: 2026-02-01
status: reviewed
source:
  kind: internal
  name: Zoë
confidence: high
tags: [food, drink]
---

## Crème brûlée

**Claim type:** rule_of_thumb
**Applies to:** airline=BA, airports=LHR,JFK
**Summary:** Order it early.

The kitchen runs out by noon.
"""
LABELS = "**Claim type:** rule_of_thumb\n**Applies to:**"


def swap(old, new):
    assert old in CLEAN
    return CLEAN.replace(old, new)


#: The text, and the encoding that it is saved in.
SAVED = {
    "BOM": (CLEAN, "utf-8-sig"),
    "UTF-16": (swap("\n", "\r\n"), "utf-16"),
    "Windows-1252": (CLEAN, "cp1252"),
}
SAVED |= {
    name: (text, "utf-8")
    for name, text in {
        "CRLF": swap("\n", "\r\n"),
        "mixed line ends": swap("e\n", "e\r\n"),
        "NFD": unicodedata.normalize("NFD", CLEAN),
        "blank line first": "\n" + CLEAN,
        "blanks after the fence": swap("---\n", "--- \t\n"),
        "dots as the end": swap("\n---\n", "\n...\n"),
        "no final newline": CLEAN.rstrip(),
        "capital": swap("reviewed", "Reviewed"),
        "bare tags": swap("[food, drink]", "food, drink"),
        "slashes": swap("2026-01-05", "2026/01/05"),
        "named month": swap("2026-01-05", "5 Jan 2026"),
        "timestamp": swap("2026-01-05", "2026-01-05 09:30:00 +0100"),
        "no-break space after a key": swap(": ", ":\u00a0"),
        "no-break space in a title": swap("Café guide", "Café\u00a0guide"),
        "no-break space in a heading": swap("## Crème ", "##\u00a0Crème\u00a0"),
        "no-break indent": swap("\n  ", "\n\u00a0\u00a0"),
    }.items()
}
#: These change the card's text, and so its hash, but none of its fields.
TYPED = {
    "colon outside": swap("**Claim type:**", "**Claim Type**:"),
    "bullets": swap("\n**", "\n- **"),
    "claim type in words": swap("rule_of_thumb", "Rule of thumb"),
    "no-break spaces": swap(LABELS + " ", LABELS.replace(" ", "\u00a0") + "\u00a0"),
}


def fields_of(card):
    return card.chunk_id, card.title, card.metadata, card.claim_type, card.applies_to, card.summary


@pytest.mark.parametrize("name", [*SAVED, *TYPED])
def test_gives_the_same_card_and_survives_an_edit(make_base, root, name):
    text, encoding = SAVED.get(name) or (TYPED[name], "utf-8")
    base = make_base({"a.md": CLEAN})
    (clean,) = base.documents.get("cafe").cards
    file = root / "knowledge/a.md"
    file.write_bytes(text.encode(encoding))

    (card,) = base.documents.get("cafe").cards
    assert fields_of(card) == fields_of(clean)
    assert (card.hash == clean.hash) == (name in SAVED)
    assert not [problem for problem in base.documents.validate() if problem.is_error]

    base.apply(base.edits.set(["cafe"], ["confidence=low"]))
    edited = text.replace("high", "low").replace("2026-02-01", "2026-03-14")
    assert file.read_bytes() == edited.encode(encoding)
    buffer = base.buffers.open("knowledge/a.md")
    base.buffers.save(buffer.with_text(buffer.text.replace("noon", "ten")))
    assert file.read_bytes() == edited.replace("noon", "ten").encode(encoding)


def test_one_bare_tag_is_a_list_that_can_grow(make_base):
    base = make_base({"a.md": swap("[food, drink]", "food")})
    assert base.documents.get("cafe").fields["tags"] == ["food"]
    base.apply(base.edits.set(["cafe"], ["tags+=drink"]))
    assert base.documents.get("cafe").fields["tags"] == ["food", "drink"]


def test_a_decomposed_name_is_found_as_typed_and_kept(make_base, root):
    name = unicodedata.normalize("NFD", "café.md")
    base = make_base({name: CLEAN})
    base.apply(base.edits.set(["knowledge/café.md"], ["confidence=low"]))
    assert [b"low" in data for data in snapshot_of(root).values()] == [True]


@pytest.mark.parametrize(
    ("old", "new", "line", "remedy"),
    [
        ("2026-01-05", "03/04/2025", 5, "ambiguous; write 2025-04-03 or 2025-03-04"),
        ("Café guide", "Café: a guide", 4, "quotes"),
        ("  kind", "\tkind", 9, "Use spaces"),
        ("type: note", "type: note\ntype: tip", 4, "Remove or rename one"),
        ("2026-01-05", "{{date}}", 5, "placeholder"),
        ("The kitchen", "<<<<<<< HEAD\nA\n=======\nB\n>>>>>>> b\n", 21, "keep one side"),
        ("\n## Crème", "---\nstatus: draft\n---\n## Crème", 14, "move its fields"),
    ],
)
def test_a_slip_is_named_with_its_line_and_remedy(make_base, root, old, new, line, remedy):
    base = make_base({"a.md": swap(old, new)})
    before = snapshot_of(root)
    (problem,) = base.documents.validate()
    assert (problem.line, problem.is_error) == (line, True)
    assert remedy in problem.message
    assert snapshot_of(root) == before
