"""The winner's story, for a person. A long one keeps the steps that gained most."""

from collections import Counter
from collections.abc import Iterator
from heapq import nlargest

from rich.text import Text

from atoll.agentsys.audit.report import Audit, Experiment, Step, Story
from atoll.agentsys.cli.terminal import count, dollars, number, one_line, quoted, styled

MOST_STEPS = 8
MOST_ANALYSES = 2
MOST_DIFF_LINES = 6
INDENT = "    "

_MOVES = {"fork": ", forked", "new": ", new agent"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def told(audit: Audit, *, full: bool) -> Iterator[Text]:
    story = audit.story
    steps = story.steps
    if steps:
        islands = count(len({step.island for step in steps}), "island")
        yield styled(f"In {count(len(steps), 'step')} from the starting program, on {islands}.")
    else:
        yield styled("No commit has led anywhere better." if audit.commits else "No commits yet.")
    shown = {step.commit for step in steps} if full else _chief_steps(story)
    passed: list[Step] = []
    for step in steps:
        if step.commit not in shown:
            passed.append(step)
            continue
        if passed:
            yield _passed_over(passed, audit)
            passed = []
        yield from _step(step, audit, full=full)
    if story.migrations:
        yield _migrations(story)
    if steps and not full:
        whole = f"--full shows every step whole; so does atoll log {quoted(audit.run)} --commit ID."
        yield styled(whole, "dim")


def _chief_steps(story: Story) -> set[int]:
    """The winner, and those that set a new best for the line by the most."""
    level, peak, rises = 0.0, 0.0, {}
    for step in story.steps:
        level += step.gain or 0.0
        rises[step.commit], peak = max(level - peak, 0.0), max(level, peak)
    earlier = [step.commit for step in story.steps[:-1]]
    chief = nlargest(MOST_STEPS - 1, earlier, key=rises.__getitem__)
    if len(story.steps) > MOST_STEPS:
        chief = [commit for commit in chief if rises[commit]]
    return {*chief, *(step.commit for step in story.steps[-1:])}


def _passed_over(steps: list[Step], audit: Audit) -> Text:
    change = _change(sum(step.gain or 0.0 for step in steps), audit)
    cost = sum(step.usd for step in steps)
    paid = f", {dollars(cost)}" if cost else ""
    return styled(f"\n{INDENT}... {count(len(steps), 'other step')}: {change}{paid}", "dim")


def _change(gain: float, audit: Audit) -> str:
    """In the metric's own direction."""
    return f"{gain if audit.goal == 'maximize' else -gain:+.4g}" if gain else "no change"


def _step(step: Step, audit: Audit, *, full: bool) -> Iterator[Text]:
    line = styled(f"\ncommit {step.commit}  ", "bold")
    line += styled("failed", "red") if step.score is None else styled(number(step.score))
    if step.gain is not None:
        line += styled(f" ({_change(step.gain, audit)})", "green" if step.gain > 0 else "yellow")
    cost = dollars(step.usd) if step.usd else count(step.tokens, "token") if step.tokens else ""
    facts = (f"island {step.island}{_MOVES.get(step.move, '')}", cost)
    yield line + styled(f"  {', '.join(filter(None, facts))}", "not bold dim")
    if full:
        yield from _block(f"{step.hypothesis}\n{step.reasoning}".strip())
    else:
        yield styled(INDENT + one_line(step.hypothesis, 240))
    for one in step.borrowed:
        source = f"commit {one.commit} of island {one.island}"
        yield styled(f"{INDENT}{one.how.capitalize()} from {source}.", "cyan")
    yield from _analyses(step.analyses, full=full)
    yield from _diff(step, full=full)


def _analyses(analyses: list[Experiment], *, full: bool) -> Iterator[Text]:
    shown = analyses if full else analyses[-MOST_ANALYSES:]
    if earlier := len(analyses) - len(shown):
        yield styled(f"{INDENT}{count(earlier, 'earlier analysis', 'earlier analyses')}", "dim")
    for one in shown:
        title = f"{INDENT}analysis{'' if one.ok else ', which failed'} (event {one.seq}):"
        printed = one.output.rpartition("\n[Analyses left")[0] or one.output
        if full:
            yield styled(title, "dim")
            yield from _block(one.code, "  ")
            yield from _block(printed, "  > ", "dim")
        else:
            gist = printed if one.ok else printed.rstrip().rpartition("\n")[2]
            yield styled(f"{title} {one_line(gist, 70)}", "dim")


def _diff(step: Step, *, full: bool) -> Iterator[Text]:
    lines = step.diff.split("\n")
    if not full:
        headers = ("--- a/", "+++ b/")
        changed = (x for x in lines if x.startswith(("+", "-")) and not x.startswith(headers))
        lines = [line[:140] for line in changed if line[1:].strip()]
        if len(lines) > MOST_DIFF_LINES:
            lines = [line for line in lines if line[0] == "+"][:MOST_DIFF_LINES]
            lines.append(
                f"@ in all, {count(step.added, 'line')} added and {step.removed:,} removed"
            )
    yield from (styled(INDENT + line, _DIFF_STYLES.get(line[:1], "")) for line in lines)


def _block(text: str, prefix: str = "", style: str = "") -> Iterator[Text]:
    """Indented throughout, so that no line of it can pass for one of the audit's own."""
    return (styled(f"{INDENT}{prefix}{line}", style) for line in text.splitlines())


def _migrations(story: Story) -> Text:
    migrants = story.migrations
    taken = Counter(one.taken for one in migrants)
    return styled(
        f"\nMigrants: {len(migrants):,} offered, {sum(one.read for one in migrants):,} read, "
        f"{taken['copied']:,} copied and {taken['adapted']:,} adapted; "
        f"{sum(one.in_lineage for one in migrants):,} went into the winner's lineage."
    )
