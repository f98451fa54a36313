"""Every family, in the order in which they may claim a word."""

from huaslim.finder.families.boilerplate import Boilerplate
from huaslim.finder.families.columns import Columns
from huaslim.finder.families.family import Family
from huaslim.finder.families.form import Form
from huaslim.finder.families.identity import Identity
from huaslim.finder.families.length import Length
from huaslim.finder.families.names import Names
from huaslim.finder.families.one_text import OneText
from huaslim.finder.families.overlap import Overlap
from huaslim.finder.families.words import Words

FAMILIES: dict[str, Family] = {
    family.name: family()
    for family in (Boilerplate, Form, Length, Identity, Names, Columns, Overlap, OneText, Words)
}
