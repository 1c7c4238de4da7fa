"""An optional record of what happens in a tick. A row is its sort, the tick, and five words:

DRAW    site, owner's lineage, partner's lineage, value, identity of the option
OPTION  the same, for each option of the offered draw that follows
BIRTH   kind, lineage, parent's lineage, tag, 0
FIRING  line, first's lineage, second's lineage, first's id, second's id (0 and -1 where there is none)
TAPED   address, owner's lineage, partner's lineage, the bits of the value, 0
"""

DRAW, BIRTH, FIRING, OPTION, TAPED = 1, 2, 4, 8, 16
ROW = 7
