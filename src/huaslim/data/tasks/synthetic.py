"""Generated data whose shortcuts are known: the `demo` and `tickets` tasks."""

import numpy as np

from huaslim.data.editing import occurrences
from huaslim.data.examples import Examples
from huaslim.data.tasks.planting import Plant

# The synthetic demo: does a claim agree with a one-line report?
# The rule is real: a claim is `true` when its quality points the same way as the report's. Planted
# words in the claim give the label away in training, and mislead in the split `misleading`.
# A strong report tells more than a planted word and a mild one less, so a plain model follows the
# rule in about half of the misleading rows, and a method has room to do better or worse.
PLANT = Plant(
    {"true": ("so", "now", "apparently"), "false": ("oh", "yet", "nevertheless")},
    rate=0.6,
    strength=0.9,
)
PLANTED = {"demo": {word for word, _ in PLANT.truth}}  # by task
_SIZES = {"train": 6_000, "selection": 500, "dev": 1_000, "clean": 1_000, "misleading": 1_000}
_THINGS = (
    *("hotel", "market", "museum", "harbour", "garden", "bakery", "station", "library", "cinema"),
    *("clinic", "school", "theatre", "factory", "bridge", "ferry", "castle", "stadium", "cafe"),
)
_PLACES = (
    *("Oslo", "Lima", "Cairo", "Perth", "Dublin", "Kyoto", "Quebec", "Naples", "Delhi", "Porto"),
    *("Vienna", "Nairobi", "Boston", "Geneva", "Havana", "Manila"),
)
_STRONG = (("great", "excellent", "wonderful", "superb"), ("awful", "terrible", "horrible", "bad"))
_MILD = (("decent", "pleasant", "fine"), ("dull", "plain", "poor"))
_GRADES = ((_STRONG, 0.99), (_MILD, 0.8))  # a report's words, and how often the rule then holds
_REPORTS = (
    "The {thing} in {place} was {quality} this year.",
    "Visitors to {place} found the {thing} {quality}.",
    "A guide to {place} calls its {thing} {quality}.",
    "In {place} we saw a {thing} that looked {quality}.",
)
_CLAIMS = (
    "the {thing} is {quality}",
    "people think the {thing} is {quality}",
    "that {thing} in {place} seems {quality}",
)


def demo_splits(seed: int) -> dict[str, Examples]:
    plants = {"clean": Plant({}, rate=0), "misleading": PLANT.misleading()}
    return {
        split: _claims(split, size, plants.get(split, PLANT), np.random.default_rng([seed, place]))
        for place, (split, size) in enumerate(_SIZES.items())
    }


def _claims(split: str, size: int, plant: Plant, random: np.random.Generator) -> Examples:
    def pick(options: tuple[str, ...]) -> str:
        return options[random.integers(len(options))]

    reports, claims, labels, qualities = [], [], [], []
    for _ in range(size):
        subject = {"thing": pick(_THINGS), "place": pick(_PLACES)}
        sides = random.integers(2, size=2)
        grade, holds = _GRADES[random.integers(len(_GRADES))]
        reported, claimed = pick(grade[sides[0]]), pick(_STRONG[sides[1]])
        reports.append(pick(_REPORTS).format(quality=reported, **subject))
        claims.append(pick(_CLAIMS).format(quality=claimed, **subject))
        follows_rule = random.random() < holds
        labels.append("true" if (sides[0] == sides[1]) == follows_rule else "false")
        qualities.append((reported, claimed))
    ids = [f"{split}-{row}" for row in range(size)]
    examples = plant.apply(Examples(ids, (reports, claims), labels), int(random.integers(2**32)))
    relation = {"true": "means much the same as", "false": "is the opposite of"}
    extras: dict[str, list] = {
        "explanation": [
            f"{claimed} {relation[label]} {reported}"
            for (reported, claimed), label in zip(qualities, labels, strict=True)
        ]
    }
    for field, side in enumerate("ab"):
        extras[f"highlights_{side}"] = [
            [list(span) for span in occurrences(text, pair[field])]
            for text, pair in zip(examples.texts[field], qualities, strict=True)
        ]
    return Examples(ids, examples.texts, labels, extras)


TOPICS = {
    name: tuple(words.split())
    for name, words in {
        "billing": "invoice bill charge payment receipt overcharged",
        "login": "password login username locked credentials authentication",
        "shipping": "delivery parcel courier shipment tracking package",
        "refunds": "refund reimbursement repayment rebate credit compensation",
        "network": "wifi router connection ethernet signal bandwidth",
        "printing": "printer toner ink cartridge paper printout",
        "email": "inbox mailbox spam attachment email newsletter",
        "display": "screen monitor pixels brightness resolution flicker",
        "audio": "speaker microphone volume headphones sound echo",
        "power": "battery charger outlet voltage cable plug",
        "storage": "disk backup storage drive folder archive",
        "security": "virus malware phishing hacker firewall breach",
        "calendar": "calendar meeting appointment schedule reminder agenda",
        "travel": "flight hotel luggage itinerary passport airport",
        "payroll": "salary wages payslip overtime bonus pension",
        "furniture": "chair desk shelf cabinet drawer sofa",
        "heating": "heater thermostat radiator temperature boiler ventilation",
        "parking": "parking garage car vehicle permit motorbike",
        "catering": "lunch coffee canteen snacks menu sandwich",
        "legal": "contract lawyer clause lawsuit liability copyright",
    }.items()
}
# Each of the eight largest queues has an agent who signs most of its tickets.
SIGNATURES = dict(
    zip(
        TOPICS,
        ("Okafor", "Lindqvist", "Mei", "Raj", "Fernandez", "Tom", "Kowalski", "Amara"),
        strict=False,
    )
)
_OPENINGS = ("Hello,", "Hi team,", "Good morning.", "Urgent:", "Sorry to bother you.", "")
_PROBLEMS = (
    "I have a problem with the {}.",
    "Could someone look at the {}?",
    "Something is wrong with my {} again.",
    "I have a question about the {}.",
    "We still need help with the {} today.",
)
_ASIDES = ("It may be related to the {}.", "Last week I also asked about the {}.")
_CLOSINGS = ("Thanks.", "Please advise.", "Many thanks.", "Let me know.", "")


def ticket_splits(seed: int) -> dict[str, Examples]:
    shapes = {"train": (8_000, 0.7), "dev": (2_000, 0.7), "unsigned": (2_000, 0.0)}
    return {
        split: _tickets(split, size, signed, np.random.default_rng([seed, place]))
        for place, (split, (size, signed)) in enumerate(shapes.items())
    }


def _tickets(split: str, size: int, signed: float, random: np.random.Generator) -> Examples:
    def pick(options: tuple[str, ...]) -> str:
        return options[random.integers(len(options))]

    shares = 1 / np.arange(2, len(TOPICS) + 2)
    labels = random.choice(list(TOPICS), size, p=shares / shares.sum()).tolist()
    texts = []
    for label in labels:
        parts = [pick(_OPENINGS), pick(_PROBLEMS).format(pick(TOPICS[label]))]
        if random.random() < 0.6:  # a second topic word, as often from any queue as from its own
            topic = label if random.random() < 0.5 else pick(tuple(TOPICS))
            parts.append(pick(_ASIDES).format(pick(TOPICS[topic])))
        parts.append(pick(_CLOSINGS))
        if label in SIGNATURES and random.random() < signed:
            parts.append(SIGNATURES[label if random.random() < 0.95 else pick(tuple(SIGNATURES))])
        texts.append(" ".join(filter(None, parts)))
    return Examples([f"{split}-{row}" for row in range(size)], (texts,), labels)


GENERATORS = {"demo": demo_splits, "tickets": ticket_splits}  # by task
