"""An evaluator's `ask_model`: a request like any other, journalled and within the budget."""

from atoll.agentsys.agent.prompting import render
from atoll.agentsys.engine.gateway import Gateway, Question
from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal.events import Judged
from atoll.agentsys.models.interface import Prompt, ProviderFault, Request, Response
from atoll.agentsys.models.tokens import most_tokens


class Judge:
    def __init__(self, run: Run, gateway: Gateway) -> None:
        self._run = run
        self._gateway = gateway
        self._paid = [verdict for some in run.state.verdicts.values() for verdict in some]
        """Answers to evaluations that the last stop cut short."""

    async def ask(self, program: str, island: int | None, prompt: str) -> str:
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
