"""Cooking: a random house and recipe, under the rules of TextWorld's cooking games."""

from random import Random
from typing import Any

from counterplay._support.extras import require
from counterplay.agent.textworld.generators.house import House

# Rooms and ingredients. The hardest also has closed doors, and hands that hold only the ingredients.
_SIZES = ((9, 3), (12, 4), (12, 5))
_FURNITURE = {
    "kitchen": {"fridge": "c", "counter": "s", "table": "s", "stove": "stove", "oven": "oven"},
    "terrace": {"BBQ": "toaster", "bench": "s"},
    "larder": {"shelf": "s"},
    "garden": {},
    "cellar": {"crate": "c"},
    "hallway": {},
    "lounge": {"armchair": "s"},
    "bedroom": {"bed": "s"},
    "study": {"desk": "s"},
    "greenhouse": {"trolley": "s"},
    "garage": {"freezer": "c"},
    "porch": {},
}
_STORES = ("fridge", "counter", "shelf", "garden", "crate", "trolley", "freezer")
_EDIBLE_RAW = (
    "red pepper,green pepper,yellow pepper,red onion,white onion,green apple,red apple,courgette,leek,"
    "mushroom,tomato,carrot,pear"
)
_INEDIBLE_RAW = "sweet potato,new potato,lamb cutlet,chicken thigh,salmon fillet,cod fillet,aubergine"
_CUTS = {"sliced": "slice", "diced": "dice", "chopped": "chop"}
_COOKINGS = {"fried": "fry", "roasted": "roast", "grilled": "grill"}


def cook(difficulty: int, luck: Random) -> Any:
    room_count, ingredient_count = _SIZES[difficulty]
    hardest = difficulty == len(_SIZES) - 1
    rooms = list(_FURNITURE)[:room_count]
    house = House(rooms, luck, doors=5 if hardest else 2, knowledge=_cooking_rules(limited_hands=hardest))
    openness = "closed" if hardest else "open"
    for door in house.doors:
        door.add_property(openness)
    for room in rooms:
        for name, kind in _FURNITURE[room].items():
            house.add(kind, name, room, *([openness] if kind in ("c", "oven") else []))
    stores = [store for store in _STORES if store in house.things or store in house.rooms]
    foods = luck.sample(f"{_EDIBLE_RAW},{_INEDIBLE_RAW}".split(","), 3 * ingredient_count)
    for food in foods:
        rawness = ("edible", "raw") if food in _EDIBLE_RAW.split(",") else ("inedible", "needs_cooking")
        house.add("f", food, luck.choice(stores), "cookable", "cuttable", "uncut", *rawness)
    recipe = {
        food: (luck.choice(list(_CUTS)), luck.choice(list(_COOKINGS)))
        for food in sorted(foods[:ingredient_count])
    }
    house.add("o", "knife", luck.choice(("counter", "table")), "sharp")
    house.add("o", "cookbook", luck.choice(("counter", "table")), text=_cookbook(recipe))
    _set_recipe(house, recipe)
    for _ in range(ingredient_count if hardest else 0):
        _hidden(house, "slot").add_property("free")
    return house.build(luck.choice(rooms))


def _cooking_rules(*, limited_hands: bool) -> Any:
    cooking = require("textworld.challenges.tw_cooking.cooking", "textworld")
    logic = cooking.KB_LOGIC_DROP_PATH if limited_hands else cooking.KB_LOGIC_PATH
    return cooking.KnowledgeBase.load(logic_path=logic, grammar_path=cooking.KB_GRAMMAR_PATH)


def _cookbook(recipe: dict[str, tuple[str, str]]) -> str:
    directions = [
        f"{verb} the {food}"
        for food, (cut, cooking) in recipe.items()
        for verb in (_CUTS[cut], _COOKINGS[cooking])
    ]
    return "\n  ".join(
        ["One recipe is marked.", "Ingredients:", *recipe, "Directions:", *directions, "prepare meal"]
    )


def _hidden(house: House, kind: str, name: str = "") -> Any:
    thing = house.maker.new(type=kind, name=name)
    house.maker.nowhere.append(thing)
    return thing


def _set_recipe(house: House, recipe: dict[str, tuple[str, str]]) -> None:
    """The facts that the cooking rules read, and the quests that give the points."""
    maker = house.maker
    sheet, meal = _hidden(house, "RECIPE"), _hidden(house, "meal", "meal")
    meal.add_property("edible")
    maker.add_fact("out", meal, sheet)
    maker.add_fact("cooking_location", house.rooms["kitchen"], sheet)
    for number, (name, (cut, cooking)) in enumerate(recipe.items(), 1):
        food, entry = house.things[name], _hidden(house, "ingredient")
        food.add_property(f"ingredient_{number}")
        maker.add_fact("base", food, entry)
        maker.add_fact("in", entry, sheet)
        house.quest(("in", food, maker.inventory))
        house.quest(None, ("burned", food))
        for wanted, all_ways in ((cut, _CUTS), (cooking, _COOKINGS)):
            maker.add_fact(wanted, entry)
            house.quest((wanted, food), *((way, food) for way in all_ways if way != wanted))
    house.quest(("in", meal, maker.inventory), *(("consumed", house.things[name]) for name in recipe))
    house.quest(("consumed", meal), ("burned", meal))
