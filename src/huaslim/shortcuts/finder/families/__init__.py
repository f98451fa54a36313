"""Every kind of shortcut that the finder knows, in the order in which they may claim a word."""

from huaslim.shortcuts.finder.families.boilerplate import Boilerplate
from huaslim.shortcuts.finder.families.family import Family
from huaslim.shortcuts.finder.families.form import Form, Spacing
from huaslim.shortcuts.finder.families.measured import Columns, Length, OneText, Overlap
from huaslim.shortcuts.finder.families.parts import Parts
from huaslim.shortcuts.finder.families.rest import Rest
from huaslim.shortcuts.finder.families.values import Values
from huaslim.shortcuts.finder.families.words import Identity, Names, PlainWords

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
