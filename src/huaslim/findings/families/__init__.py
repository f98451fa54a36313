"""Every kind of shortcut that the finder knows, in the order in which they may claim a word."""

from huaslim.findings.families.boilerplate import Boilerplate
from huaslim.findings.families.family import Family
from huaslim.findings.families.form import Form, Spacing
from huaslim.findings.families.measured import Columns, Length, OneText, Overlap
from huaslim.findings.families.parts import Parts
from huaslim.findings.families.rest import Rest
from huaslim.findings.families.values import Values
from huaslim.findings.families.words import Identity, Names, PlainWords

FAMILIES: dict[str, Family] = {
    family.name: family()
    for family in (
        Boilerplate,
        Form,
        Spacing,
        Values,
        Length,
        Identity,
        Names,
        Columns,
        Overlap,
        OneText,
        Parts,
        Rest,
        PlainWords,
    )
}
