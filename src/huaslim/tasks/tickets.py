"""Synthetic support tickets: 20 unbalanced classes, genuine topic words and spurious signatures."""

import numpy as np

from huaslim.data.examples import Examples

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
        split: _generate(split, size, signed, np.random.default_rng([seed, place]))
        for place, (split, (size, signed)) in enumerate(shapes.items())
    }


def _generate(split: str, size: int, signed: float, random: np.random.Generator) -> Examples:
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
