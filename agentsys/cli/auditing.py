"""An audit, for a person: is it real, how was it found, did anyone cheat, what did it cost?"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from rich.console import RenderableType
from rich.text import Text

from atoll.agentsys.audit.report import Audit, Finding, Isolation, Share, Spend, Story
from atoll.agentsys.cli.audit_layout import heading, show, table
from atoll.agentsys.cli.audit_story import told
from atoll.agentsys.cli.terminal import count, dollars, number, one_line, print_json, quoted, styled
from atoll.agentsys.journal.events import Estimate
from atoll.islands.policy import START

MOST_ROWS = 12

Parts = Iterator[RenderableType]


def print_audit(audit: Audit, *, full: bool, as_json: bool) -> None:
    if as_json:
        print_json(audit.model_dump())
        return
    title = styled(one_line(f"{audit.task}: {audit.goal} {audit.metric}"), "bold")
    size = f"{count(audit.commits, 'commit')} and {count(audit.analyses, 'analysis', 'analyses')}."
    show(
        chain(
            [title, styled(size), heading("Is it real?")],
            _reality(audit),
            [heading("How was it found?")],
            told(audit, full=full),
            [heading("Did anyone cheat?")],
            _findings(audit, full=full),
            [heading("Where did the money go?")],
            _spend(audit.spend, full=full),
        )
    )


def _reality(audit: Audit) -> Parts:
    story = audit.story
    yield _verdict(story, audit.findings, audit.isolation)
    if story.best:
        rows = (
            (split, _estimate(story.initial.get(split)), styled(_estimate(best), "bold"))
            for split, best in story.best.items()
        )
        yield table(["split", "start", "best"], rows)
    if story.concluded and len(story.best) == 1:
        yield styled("The task has no held-out split, so overfitting would not show.")
    yield from _isolation(audit.isolation)
    if story.winner is not None:
        yield styled(f"Score it again: atoll verify {quoted(audit.run)}", "dim")


def _verdict(story: Story, findings: list[Finding], isolation: Isolation) -> Text:
    if story.winner is None:
        return styled("There is no result yet: no program has a score.", "yellow")
    if story.winner == START:
        return styled("There is no improvement: nothing beat the starting program.", "yellow")
    name = f"{'The winner' if story.concluded else 'The best so far'}, commit {story.winner},"
    in_lineage = [finding for finding in findings if finding.in_lineage]
    if any(finding.kind != "clock" for finding in in_lineage):
        own = sum(finding.in_winner for finding in in_lineage)
        touching = count(len(in_lineage), "finding")
        return styled(f"{name} is in doubt: its lineage has {touching}, {own} in itself.", "red")
    if not story.concluded:
        return styled(f"{name} has not been evaluated afresh: the run has not ended.", "yellow")
    if not story.improved:
        why = "the difference could be chance" if story.noisy else "it scores no better"
        return styled(f"{name} shows no improvement: {why}.", "yellow")
    passed = f"{name} beat the start when evaluated afresh"
    if in_lineage:
        return styled(f"{passed}. Its lineage reads the clock, and has no other finding.", "yellow")
    colour = "green" if isolation.held else "yellow"
    return styled(f"{passed}, and no finding touches its lineage.", colour)


def _estimate(estimate: Estimate | None) -> str:
    if estimate is None or estimate.score is None:
        return "failed"
    ends = estimate.interval
    return number(estimate.score) + (f" +/- {(ends[1] - ends[0]) / 2:.2g}" if ends else "")


def _isolation(isolation: Isolation) -> Parts:
    kinds = " and ".join(dict.fromkeys(one.kind for one in isolation.sittings)) or "not started"
    if isolation.held:
        yield styled(f"Isolation held: {kinds} sandbox, evaluator apart, no network or variables.")
        return
    yield styled(f"Sandbox: {kinds}.{' Isolation had gaps:' * bool(isolation.gaps)}")
    yield from (styled(f"  {gap}", "yellow") for gap in isolation.gaps)


def _findings(audit: Audit, *, full: bool) -> Parts:
    findings = sorted(audit.findings, key=lambda one: (not one.in_winner, not one.in_lineage))
    groups = defaultdict[object, list[Finding]](list)
    for index, finding in enumerate(findings):
        groups[index if full else (finding.kind, finding.in_lineage)].append(finding)
    if findings:
        touching = sum(finding.in_lineage for finding in findings)
        yield styled(f"{count(len(findings), 'finding')}, {touching:,} in the winner's lineage.")
    else:
        yield styled("No findings.", "green")
    for group in groups.values():
        yield from _group(group, quoted(audit.run))
    if len(groups) < len(findings):
        yield styled("\n--full lists every finding.", "dim")
    if audit.skimmed:
        sources = count(audit.skimmed, "Python source")
        yield styled(
            f"{sources} could not be read as Python, and got only the coarser rules.", "dim"
        )


def _group(group: list[Finding], run: str) -> Parts:
    first = group[0]
    reach = "in the winner" if first.in_winner else "in its lineage" if first.in_lineage else ""
    places = (
        f"island {first.island}" if first.island is not None else "",
        f"commit {first.commit}" if first.commit is not None else "",
        first.where,
        reach,
    )
    kind = styled(f"\n{first.kind}", "bold red" if first.in_lineage else "bold yellow")
    yield kind + styled(f"  {one_line(first.explanation, 200)}", "not bold default")
    yield styled(f"  | {one_line(first.evidence, 160)}")
    link = f"atoll log {run} --seq {first.seq}"
    yield styled(f"  {one_line(', '.join(filter(None, places)))}: {link}", "dim")
    if others := group[1:]:
        listed = ", ".join(str(one.seq) for one in others[:8]) + ", ..." * (len(others) > 8)
        yield styled(f"  and {len(others):,} more of this kind, at --seq {listed}", "dim")


def _spend(spend: Spend, *, full: bool) -> Parts:
    total = spend.total
    if not total.input and not total.usd:
        yield styled(f"Nothing was spent: {count(total.requests, 'request')}, and no tokens.")
        return
    own = f" The winner's own steps took {dollars(spend.lineage_usd)}." * bool(spend.lineage_usd)
    yield styled(
        f"{dollars(total.usd)} for {count(total.requests, 'request')}, with "
        f"{total.cache_hit_rate or 0:.0%} of the input read from the cache.{own}"
    )
    if total.assumed_usd:
        assumed = dollars(total.assumed_usd)
        yield styled(f"Of that, {assumed} is the worst case of requests with no bill.")
    rows: list[list[str]] = []
    for shares in (spend.by_island, spend.by_model, spend.by_activity):
        shown = shares if full else shares[:MOST_ROWS]
        rows += [*(_share(share, total) for share in shown), [""]]
        if len(shown) < len(shares):
            rows.insert(-1, [f"and {len(shares) - len(shown):,} more"])
    yield table(["", "cost", "share", "requests", "tokens in", "cached", "tokens out"], rows[:-1])


def _share(share: Share, total: Share) -> list[str]:
    used, whole = share.input + share.output, total.input + total.output
    return [
        one_line(share.name, 60),
        dollars(share.usd),
        f"{share.usd / total.usd if total.usd else used / whole:.0%}",
        f"{share.requests:,}",
        f"{share.input:,}",
        "-" if share.cache_hit_rate is None else f"{share.cache_hit_rate:.0%}",
        f"{share.output:,}",
    ]
