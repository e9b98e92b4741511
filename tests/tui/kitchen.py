"""A small base for the app's tests. It is not the sample, which people are invited to edit."""

from tests.builders import document

BREAD = """\
---
kb_id: sourdough   # cited elsewhere
type: recipe
title: "Sourdough bread"
created: 2025-01-05
updated: 2025-02-01
status: reviewed
source:
  kind: internal
  name: Test kitchen
confidence: high   # baked weekly
tags: [bread, baking]
batch: 0123
entities:
  region: NO
---

## Feeding the starter

**Claim type:** tactic
**Applies to:** flour=rye
**Summary:** Feed it equal weights of flour and water.

A starter that doubles within six hours is ready to raise a loaf.

## Proofing overnight

**Claim type:** rule_of_thumb

A cold night in the fridge deepens the flavour. See [oven care](../tools/oven.md).

## Baking with steam

**Claim type:** fact

Steam keeps the crust soft for the first twenty minutes, so the loaf can spring.
"""

FILES = {
    "recipes/sourdough.md": BREAD,
    "recipes/risotto.md": document(
        "risotto",
        "## Stirring\n\nAdd hot stock a ladle at a time, and stir until the rice is creamy.\n",
        type="recipe",
        tags="[rice, stovetop]",
    ),
    "recipes/old-pizza.md": document(
        "old-pizza",
        "## Dough\n\nKnead the dough for ten minutes and bake it on a stone.\n",
        type="recipe",
        status="deprecated",
    ),
    "tools/oven.md": document(
        "oven-care",
        "## Cleaning\n\nScrub the oven with soda paste before baking [[sourdough]].\n",
        tags="[cleaning]",
    ),
    "tools/knives.md": document(
        "knives",
        "## Sharpening\n\nHold the blade at fifteen degrees against a wet whetstone.\n",
        status="draft",
        confidence="hihg",
    ),
    "inbox/pickles.md": document(
        "pickles", "## Brine\n\nCucumbers keep for weeks in salt water.\n", status="draft"
    ),
}

TEST_QUERIES = """\
# Questions from the help desk.
queries:
  - id: blunt
    query: whetstone angle for a blade  # asked twice
    expected_kb_ids: [knives]
    k: 1
  - id: mould
    query: how long does sauerkraut ferment in a crock
    expected_kb_ids: [oven-care]
    k: 1
"""
