"""What a model's calls cost, in words."""

from collections.abc import Iterator

from foreseal.schemas.runs import Estimate, Usage
from foreseal.support.wording import counted


def estimate(cost: Estimate) -> Iterator[str]:
    yield f"Calls: {cost.fewest_calls:,} to {cost.most_calls:,}, before any retry"
    yield f"Prompt tokens: about {cost.fewest_prompt_tokens:,} to {cost.most_prompt_tokens:,}"
    yield f"Completion tokens: at most {cost.most_completion_tokens:,}"


def usage(cost: Usage, paid_calls: int) -> Iterator[str]:
    yield f"Served by {', '.join(cost.served) or 'a model that gave no name'}"
    tokens = f"; tokens: {cost.prompt_tokens:,} in, {cost.completion_tokens:,} out"
    yield f"{counted(cost.calls, 'call')}{tokens if cost.prompt_tokens else ''}"
    yield f"Made {counted(paid_calls, 'call')} now; the journal gave the rest"
    if cost.dropped:
        yield f"The server refused, so these were left out: {', '.join(cost.dropped)}"
