"""Words and two-word phrases. Those that no other family claims stay here."""

from huaslim.finder.families.family import Family
from huaslim.finder.families.peers import PeerEditor


class Words(Family):
    name = "words"
    editor = PeerEditor
