"""Three-way merges that never fail and never leave conflict markers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from shannon.core.text import digest
from shannon.memory.knowledge.pages import LOG, PAGE, join_log, split_log
from shannon.notes.format import render_note, split_header

FLAG = "(Two machines changed this. Both versions are kept; edit it down to one.)"
_OTHER, _END = "(The other version:)", "(End of the two versions.)"


def merge_file(
    name: str, base: str | None, ours: str | None, theirs: str | None
) -> dict[str, str | None]:
    """The files to write, None meaning delete. A change always wins over a deletion."""
    if ours in (base, theirs):
        return {name: theirs}
    if theirs == base:
        return {name: ours}
    if ours is None or theirs is None:
        return {name: theirs if ours is None else ours}
    path = PurePosixPath(name)
    if name == LOG or name.startswith("archive/log-"):
        return {name: _merge_log(base or "", ours, theirs)}
    if path.suffix in (".rules", ".jsonl"):
        lines = _union(*(text.splitlines() for text in (base or "", ours, theirs)))
        return {name: "\n".join([*lines, ""])}
    if path.suffix == ".toml":
        return {name: _merge_toml(base or "", ours, theirs)}
    if (
        base is None
        and is_note(name)
        and split_header(ours)[1].strip() != split_header(theirs)[1].strip()
    ):
        # Two notes that happen to have one name, not two versions of one note.
        return {name: theirs, str(path.with_stem(f"{path.stem}-{digest(ours)[:6]}")): ours}
    return {name: _merge_markdown(base or "", ours, theirs)}


def is_note(name: str) -> bool:
    return (
        name.startswith(("global/", "projects/"))
        and name.endswith(".md")
        and not name.endswith(f"/{PAGE}")
    )


def _union(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """What either side added, less what either side removed."""
    removed = set(base) - (set(ours) & set(theirs))
    present = set(theirs)
    return [
        line for line in (*theirs, *(o for o in ours if o not in present)) if line not in removed
    ]


def _merge_log(base: str, ours: str, theirs: str) -> str:
    titles, entries = zip(*map(split_log, (base, ours, theirs)), strict=True)
    return join_log("\n".join(_union(*(title.splitlines() for title in titles))), _union(*entries))


def _merge_keys(
    base: Mapping[str, object], ours: Mapping[str, object], theirs: Mapping[str, object]
) -> tuple[dict[str, object], dict[str, object]]:
    """The merged settings, and our values that lost to theirs."""
    merged, lost = {}, {}
    for key in {**theirs, **ours}:
        old, our, their = base.get(key), ours.get(key), theirs.get(key)
        value = our if their == old or (their is None and our != old) else their
        if value is not None:
            merged[key] = value
        if our not in (old, value, None):
            lost[key] = our
    return merged, lost


def _merge_toml(base: str, ours: str, theirs: str) -> str:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    def merge_table(
        old: Mapping[str, object], our: Mapping[str, object], into: dict[str, object]
    ) -> Iterator[str]:
        tables = [
            key for key in our if isinstance(our[key], dict) and isinstance(into.get(key), dict)
        ]
        for key in tables:
            inner = old.get(key)
            yield from merge_table(inner if isinstance(inner, dict) else {}, our[key], into[key])  # type: ignore[arg-type]
        merged, lost = _merge_keys(
            *({k: v for k, v in t.items() if k not in tables} for t in (old, our, into))
        )
        for key in [key for key in into if key not in merged and key not in tables]:
            del into[key]
        into.update({key: value for key, value in merged.items() if into.get(key) != value})
        yield from (
            f"# {FLAG} The other value of {key}: {value!r}\n" for key, value in lost.items()
        )

    with suppress(TOMLKitError):
        document = tomlkit.parse(theirs)
        flags = merge_table(tomlkit.parse(base).unwrap(), tomlkit.parse(ours).unwrap(), document)
        notes = "".join([flag for flag in flags if flag not in theirs])
        return tomlkit.dumps(document).rstrip("\n") + "\n" + notes
    return f"{theirs}\n# {FLAG}\n" + re.sub(r"^", "# ", ours.rstrip(), flags=re.MULTILINE) + "\n"


def _merge_markdown(base: str, ours: str, theirs: str) -> str:
    headers, bodies, problems = zip(*map(split_header, (base, ours, theirs)), strict=True)
    if any(problems) or not any(headers):
        return _merge_lines(base, ours, theirs)
    header, lost = _merge_keys(*headers)
    body = _merge_lines(*bodies)
    lost.pop("at", None)
    if lost:
        body += "\n".join([FLAG, *(f"The other {key}: {value}" for key, value in lost.items())])
    return render_note(header, body)


def _merge_lines(base_text: str, our_text: str, their_text: str) -> str:
    base, ours, theirs = (text.splitlines() for text in (base_text, our_text, their_text))
    if not base:  # Both began the file: they still share a title and headings.
        blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
        base = [line for start, _, size in blocks for line in ours[start : start + size]]
    in_ours, in_theirs = _positions(base, ours), _positions(base, theirs)
    anchors = [(n, in_ours[n], in_theirs[n]) for n in in_ours if n in in_theirs]
    merged: list[str] = []
    b = o = t = 0
    for next_b, next_o, next_t in [*anchors, (len(base), len(ours), len(theirs))]:
        merged += _merge_hunk(base[b:next_b], ours[o:next_o], theirs[t:next_t])
        merged += base[next_b : next_b + 1]
        b, o, t = next_b + 1, next_o + 1, next_t + 1
    return "\n".join([*merged, ""])


def _positions(base: list[str], side: list[str]) -> dict[int, int]:
    blocks = SequenceMatcher(None, base, side, autojunk=len(side) > 2_000).get_matching_blocks()
    return {start + n: other + n for start, other, size in blocks for n in range(size)}


def _merge_hunk(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    if ours == base or theirs == base:
        return theirs if ours == base else ours
    our_own = [line for line in ours if line not in base and line not in theirs]
    their_own = [line for line in theirs if line not in base and line not in ours]
    both_replaced = any(line.strip() and line not in ours and line not in theirs for line in base)
    if not (both_replaced and our_own and their_own):
        return _union(base, ours, theirs)
    agreed = [line for line in _union(base, ours, theirs) if line not in our_own + their_own]
    return [*agreed, FLAG, *their_own, _OTHER, *our_own, _END]
