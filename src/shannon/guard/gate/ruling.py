"""The gate's answer: a finding for each effect, and what they come to in each front end."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from shannon.core.outcome import Verdict
from shannon.core.text import one_line
from shannon.effects.model import Effect, Unknown, Use
from shannon.guard.gate.rules import GateRule

_MAX_REASONS = 6


class Ground(Enum):
    """What a finding rests on."""

    HARMLESS = auto()
    """It only reads, inside the project."""
    EDIT = auto()
    """An editing tool, inside the project."""
    LOCAL = auto()
    """No rule speaks, and a sandbox would keep it within the project."""
    UNRULED = auto()
    CAUTION = auto()
    """Worth a question, unless the user has turned routine questions off."""
    RULE = auto()


@dataclass(frozen=True, slots=True)
class Finding:
    effect: Effect
    verdict: Verdict
    why: str
    ground: Ground
    rule: GateRule | None = None


@dataclass(frozen=True, slots=True)
class Ruling:
    findings: tuple[Finding, ...]

    @property
    def verdict(self) -> Verdict:
        """By the harness's defaults."""
        return max((finding.verdict for finding in self.findings), default=Verdict.ALLOW)

    @property
    def opinion(self) -> Verdict | None:
        """For Claude Code, which decides for itself wherever no rule speaks."""
        if objection := self.objection(Ground.RULE, Ground.CAUTION):
            return objection
        grounds = {finding.ground for finding in self.findings}
        covered = Ground.RULE in grounds and grounds <= {Ground.RULE, Ground.HARMLESS}
        return Verdict.ALLOW if covered else None

    def objection(self, *grounds: Ground) -> Verdict | None:
        """The strictest ask or deny that rests on one of these grounds."""
        verdicts = (f.verdict for f in self.findings if f.ground in grounds and f.verdict)
        return max(verdicts, default=None)

    @property
    def contained(self) -> bool:
        """It asks, and only about things that a sandbox would keep within the project."""
        asks = [finding for finding in self.findings if finding.verdict is not Verdict.ALLOW]
        return bool(asks) and all(map(_is_contained, asks))

    def deciding(self, verdict: Verdict) -> list[Finding]:
        """The findings behind a verdict: those of rules, if any rule gave it."""
        found = [finding for finding in self.findings if finding.verdict is verdict]
        return [f for f in found if f.ground in (Ground.RULE, Ground.CAUTION)] or found

    def reason(self, verdict: Verdict) -> str:
        lines = dict.fromkeys(
            f"`{one_line(finding.effect.piece, 200)}`: {finding.why}."
            for finding in self.deciding(verdict)
        )
        more = [f"And {len(lines) - _MAX_REASONS} more."] if len(lines) > _MAX_REASONS else []
        return "\n".join([*list(lines)[:_MAX_REASONS], *more])

    def pieces(self) -> Iterator[tuple[str, Verdict, list[Finding]]]:
        """Each simple command, or the tool, with its verdict and findings."""
        groups: dict[str, list[Finding]] = {}
        for finding in self.findings:
            tells_nothing = isinstance(finding.effect, Use) and finding.ground is Ground.HARMLESS
            if not tells_nothing or len(self.findings) == 1:
                groups.setdefault(finding.effect.piece, []).append(finding)
        for text, found in groups.items():
            yield text, max(finding.verdict for finding in found), found


def _is_contained(finding: Finding) -> bool:
    """Code in a string is no more of a risk there than the same code in a script."""
    inline_code = isinstance(finding.effect, Unknown) and finding.ground is Ground.CAUTION
    return inline_code or finding.ground is Ground.LOCAL
