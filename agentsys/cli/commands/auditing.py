"""Commands that ask whether a result is real."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from atoll.agentsys.cli.commands.options import Json, Run
from atoll.agentsys.cli.errors import FAILED, reported

app = Typer()

SandboxSettings = Annotated[
    list[str] | None,
    Argument(metavar="[KEY=VALUE]...", help="Another sandbox, as in sandbox.kind=docker."),
]
Trust = Annotated[
    bool, Option("--trust", help="Allow the run's settings that reach past the sandbox.")
]


@app.command()
def audit(
    run: Run,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 on any finding.")] = False,
    full: Annotated[
        bool, Option("--full", help="Every step with its analyses and diff, and every finding.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Tell how the winner was found, whether anyone cheated, and where the money went."""
    with reported(as_json):
        from atoll.agentsys import audit as auditing
        from atoll.agentsys.audit.notebook import collect_seldom
        from atoll.agentsys.cli.auditing import print_audit

        collect_seldom()
        result = auditing.audit(run)
        print_audit(result, full=full, as_json=as_json)
    raise Exit(FAILED if strict and result.findings else 0)


@app.command()
def verify(
    run: Run, overrides: SandboxSettings = None, trust: Trust = False, as_json: Json = False
) -> None:
    """Evaluate the winner again in a fresh sandbox, and compare."""
    with reported(as_json):
        from atoll.agentsys.cli import audit_reruns

        ok = audit_reruns.verify(run, overrides or [], trust=trust, as_json=as_json)
    raise Exit(0 if ok else FAILED)


@app.command()
def replay(
    run: Run,
    overrides: SandboxSettings = None,
    after: Annotated[
        int, Option(metavar="SEQ", min=0, help="Take the events up to this one as they are.")
    ] = 0,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Run the recorded replies again, with no key, and report the first divergence."""
    with reported(as_json):
        from atoll.agentsys.cli import audit_reruns

        ok = audit_reruns.replay(run, overrides or [], after, trust=trust, as_json=as_json)
    raise Exit(0 if ok else FAILED)
