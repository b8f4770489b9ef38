"""An evaluator's `ask_model`: a request like any other, journalled and within the budget."""

import json

from atoll.agentsys.agent.prompting import clip, render
from atoll.agentsys.engine.gateway import Gateway, Question
from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.engine.run import Run
from atoll.agentsys.engine.verdicts import Form, Misfit
from atoll.agentsys.journal.events import Judged, Noted
from atoll.agentsys.models.interface import Prompt, ProviderFault, Request, Response
from atoll.agentsys.models.tokens import most_tokens
from atoll.tasks.results import NoVerdict
from atoll.tasks.spec import OFFLINE, SpecError

RETRIES = 3
"""How often a reply that does not fit the schema is asked for again."""

NEEDS_AN_LLM = (
    "The evaluator asks a model, and `offline` is no LLM. "
    "Name one with model=openai/MODEL, or for the evaluator alone with judge=openai/MODEL."
)


class Judge:
    def __init__(self, run: Run, gateway: Gateway) -> None:
        self._run = run
        self._gateway = gateway
        self._paid = [verdict for some in run.state.verdicts.values() for verdict in some]
        """Answers to evaluations that the last stop cut short."""

    async def ask(
        self, program: str, island: int | None, prompt: str, schema: str | None = None
    ) -> str:
        """Return the reply's text or, given a JSON Schema, JSON that fits. Raises NoVerdict."""
        if self._gateway.profile.spec.name == OFFLINE:
            has_begun = bool(self._run.state.history.commits)
            raise NoVerdict(NEEDS_AN_LLM) if has_begun else SpecError(NEEDS_AN_LLM)
        if schema is None:
            return await self._reply(program, island, prompt)
        form, problem = Form(schema), ""
        for _ in range(1 + RETRIES):
            question = render(
                "judge_form", prompt=prompt, schema=json.dumps(form.schema), problem=problem
            )
            try:
                return form.fit(await self._reply(program, island, question))
            except Misfit as misfit:
                problem = clip(str(misfit), 400)
        text = (
            f"The judge, {self._gateway.name}, gave no verdict in the form asked for in "
            f"{1 + RETRIES} replies. The last was wrong like this. {problem}"
        )
        self._run.record(Noted(text=text))
        raise NoVerdict(text)

    async def _reply(self, program: str, island: int | None, prompt: str) -> str:
        for verdict in self._paid:
            if (verdict.program, verdict.prompt) == (program, prompt):
                self._paid.remove(verdict)
                return verdict.text

        def keep(response: Response) -> None:
            text = response.reply.text
            self._run.record(Judged(island=island, program=program, prompt=prompt, text=text))

        system, message = render("judge"), Prompt(prompt)
        request = Request(system, [message], (), self._gateway.max_output)
        question = Question(request, island, "judge", most_tokens([system, message]), keep)
        try:
            return (await self._gateway.ask(question)).reply.text
        except ProviderFault as fault:
            raise Halt("context", f"The evaluator's prompt is too long: {fault}") from None
