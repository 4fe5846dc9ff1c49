"""Household objects, described as data over a few shapes. Each category has variants without number."""

import functools

from mbjax.sim.assets.catalog import (
    decor,
    electronics,
    food,
    kitchen,
    packages,
    produce,
    stationery,
    toiletries,
    tools,
    toys,
)
from mbjax.sim.assets.catalog.category import Category
from mbjax.sim.assets.item import Item

CATEGORIES: dict[str, Category] = {
    category.nouns[0]: category
    for topic in (produce, food, packages, kitchen, tools, stationery, toiletries, toys, electronics, decor)
    for category in topic.CATEGORIES
}


@functools.cache
def build_item(category: str, variant: int) -> Item:
    if category not in CATEGORIES:
        raise ValueError(f"Unknown category {category!r}. Choose from: {', '.join(sorted(CATEGORIES))}.")
    return CATEGORIES[category].build(variant)
