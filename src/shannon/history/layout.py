"""The shape of a Claude Code transcript: its rows grouped into turns, and the turns into a tree.

Only offsets are kept, so a file of any size takes little memory.
"""

import io
from dataclasses import dataclass, field
from typing import NamedTuple

from shannon.history.records import Kind, parse_row, read_lines, record_of, text_of


class _Row(NamedTuple):
    uuid: str
    parent: str
    kind: Kind
    offset: int
    sidechain: bool
    previous: str
    """The row before it in the file, which stands in for a missing parent."""


@dataclass(eq=False, slots=True)
class Sketch:
    """A turn, before its rows are read again."""

    parent: "Sketch | None"
    first: str
    sidechain: bool
    compaction: bool = False
    after_gap: bool = False
    begun: bool = False
    """Whether it has a prompt or a reply yet."""
    last: str = ""
    offsets: list[int] = field(default_factory=list)


@dataclass(slots=True)
class Layout:
    turns: list[Sketch] = field(default_factory=list)
    """Each after its parent."""
    session: str = ""
    cwd: str = ""
    title: str = ""
    cost: float = 0
    tip: Sketch | None = None
    """Where Claude Code would go on."""
    unreadable: int = 0


def read_layout(file: io.BufferedIOBase) -> Layout:
    layout = Layout()
    rows: dict[str, _Row] = {}
    previous = {False: "", True: ""}
    tip = ""
    for offset, line in read_lines(file):
        if (row := parse_row(line)) is None:
            layout.unreadable += 1
            continue
        record = record_of(row)
        match row:
            case {"type": "last-prompt", "leafUuid": str(leaf)} if leaf in rows:
                tip = leaf
            case {"type": "custom-title"}:
                layout.title = text_of(row, "customTitle")
            case {"type": "cost-state", "totalCostUSD": float(cost)} if 0 < cost < 1e9:
                layout.cost = max(layout.cost, cost)
        said = isinstance(record.message.get("content"), str | list)
        uuid = record.uuid or (f"@{offset}" if said else "")
        if not uuid or uuid in rows:
            continue
        sidechain = row.get("isSidechain") is True
        parent = record.parent if record.uuid else previous[sidechain]
        if record.kind == "boundary" and parent not in rows:
            parent = previous[sidechain]
        kind = record.kind if record.blocks or record.kind == "boundary" else "other"
        rows[uuid] = _Row(uuid, parent, kind, offset, sidechain, previous[sidechain])
        previous[sidechain] = uuid
        if kind != "other":
            tip = tip if sidechain else uuid
            layout.session = record.text("sessionId") or layout.session
            layout.cwd = layout.cwd or record.text("cwd")
    layout.tip = _group(rows, layout.turns).get(tip)
    return layout


def _group(rows: dict[str, _Row], turns: list[Sketch]) -> dict[str, Sketch | None]:
    """A row joins its parent's turn, unless it opens one. So parallel results stay together."""
    turn_of: dict[str, Sketch | None] = {}
    after_gap: set[str] = set()
    for row in rows.values():
        # A parent may be written after its child, so its line of ancestors is placed first.
        line: dict[str, _Row] = {}
        while row.uuid not in turn_of and row.uuid not in line:
            line[row.uuid] = row
            row = rows.get(row.parent, row)
        for row in reversed(line.values()):
            parent = row.parent
            if (parent and parent not in turn_of) or parent in after_gap:
                after_gap.add(row.uuid)
                parent = parent if parent in turn_of else row.previous
            turn = turn_of[row.uuid] = _place(row, turn_of.get(parent), turns)
            if turn and row.uuid in after_gap and row.kind not in ("other", "boundary"):
                after_gap.remove(row.uuid)
                turn.after_gap = True
    return turn_of


def _place(row: _Row, turn: Sketch | None, turns: list[Sketch]) -> Sketch | None:
    if row.kind in ("other", "boundary"):
        return turn
    opens = row.kind == "summary" or (row.kind == "prompt" and turn is not None and turn.begun)
    if turn is None or turn.compaction or opens:
        turn = Sketch(turn, row.uuid, row.sidechain, compaction=row.kind == "summary")
        turns.append(turn)
    turn.begun = turn.begun or row.kind in ("prompt", "reply")
    turn.offsets.append(row.offset)
    turn.last = row.uuid
    return turn
