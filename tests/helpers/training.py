"""A scripted labeller and judge for the Mode-Decomposition Forecaster, on the synthetic release."""

import json
import re

import foreseal
from helpers.ideas import scripted_model

UNTIL, SPLIT = "2024-07-01", "2024-03-01"


def scripted_teacher(request):
    """It grades a paper by its date, and an idea by whether it is sharp."""
    if "input" in request:
        return scripted_model(request)
    prompt = request["messages"][0]["content"]
    if '"grade"' in prompt:
        idea = re.search("Idea: (.*)", prompt)[1]
        dated = re.match("Dated (.{10})", idea)
        return json.dumps({"grade": 4 * (dated[1] >= SPLIT if dated else "sharp" in idea)})
    if '"criteria"' in prompt:
        return '{"criteria": ["It is sharp."]}'
    if '"entailed"' in prompt:
        return '{"entailed": true, "open": true}'
    if '"gap"' in prompt:
        word = re.search(r"word\d", prompt.partition("A later paper:")[2])[0]
        return json.dumps({"base": word, "operator": "extend", "gap": "common flaws"})
    return scripted_model(request)


def teach(release, folder, server, **options):
    """The two stages that need no weights."""
    server.usual = scripted_teacher
    labels = foreseal.mdf_labels(release, folder, until=UNTIL, model=server.model(), **options)
    return labels, foreseal.mdf_rubrics(release, folder, samples=3, **server.judging)
