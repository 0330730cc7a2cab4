"""A scripted outside agent, for MCP and for Inspect."""

import json
import re
import zlib


def fill(form, seed):
    """A valid forecast for any blank form of numbers. It varies with `seed`."""
    ((key, blank),) = form.items()
    lean = (1 + zlib.crc32(seed.encode()) % 97) / 100
    if blank is None:
        return {key: lean}
    if key == "quantiles":
        return {key: {level: 20 * (float(level) + lean) for level in blank}}
    weights = {name: 1 + zlib.crc32(f"{seed}{name}".encode()) % 9 for name in blank}
    return {key: {name: weight / sum(weights.values()) for name, weight in weights.items()}}


async def answer_all(client, query=None):
    """Answer what is unanswered, after one search each. Returns the papers that each one found."""

    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    found = {}
    while listed := (await call("list_questions", unanswered=True))["questions"]:
        for id in (each["id"] for each in listed):
            question, found[id] = await call("get_question", question_id=id), []
            if query:
                words = query(question)
                result = await call("search", question_id=id, query=words, end_date="2999-01-01")
                found[id] = result["papers"]
            forecast = fill(question["form"], id + json.dumps(found[id]))
            await call("answer", question_id=id, forecast=forecast)
    return found


def mock_model(reply):
    """Inspect's mock. `reply` gives text or a tool's arguments, from the messages and the tools."""
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def outputs(messages, tools, tool_choice, config):
        said = reply(messages, tools if tool_choice != "none" else [])
        output = (
            ModelOutput.from_content("mock", said)
            if isinstance(said, str)
            else ModelOutput.for_tool_call(
                "mock", "search" if "query" in said else "get_document", said
            )
        )
        output.usage = ModelUsage()  # without it, the mock downloads a tokenizer
        return output

    return get_model("mockllm/model", custom_outputs=outputs, memoize=False)


def search_then_answer(messages, tools):
    """Search for the first direction's name, as often as is allowed, and then fill in the form."""
    prompt = messages[0].text
    if tools:
        return {"query": re.search(r"D1\. (.*?):", prompt)[1], "end_date": "2999-01-01"}
    form = json.loads(prompt.rpartition("forecast: ")[2])
    return "I think so. " + json.dumps(fill(form, "".join(each.text for each in messages)))
