"""The commands that only papers need. A command's module is imported only when it is chosen."""

from foreseal.support.commands import Synopsis

SYNOPSES = [
    Synopsis(
        f"{__name__}.harvesting",
        "harvest",
        "Fetch papers from arXiv, or resume or update a harvest.",
        "--set cs:cs:CL -o papers",
        after="convert",
    ),
    Synopsis(
        f"{__name__}.terms_report",
        "terms",
        "Show what each term of a recipe matches, and what is missed.",
        "recipe.toml -o terms.html",
        after="harvest",
    ),
    Synopsis(
        f"{__name__}.labelling",
        "label",
        "Have a model label the papers' directions.",
        "recipe.toml --model NAME -o labels",
        after="terms",
    ),
    Synopsis(
        f"{__name__}.calibration",
        "sample",
        "Draw a blind sheet on which people check labels or a judge.",
        "release -o sheet.xlsx",
        after="build",
    ),
    Synopsis(
        f"{__name__}.calibration",
        "calibrate",
        "Estimate from a filled-in sheet how good labels or a judge are.",
        "release sheet.xlsx --by NAME --kind people -o checked.json",
        after="sample",
    ),
    Synopsis(
        f"{__name__}.judging",
        "judge",
        "Have a model judge ideas against their target papers.",
        "release ideas.jsonl --model NAME -o judgments",
        after="resolve",
    ),
    Synopsis(
        f"{__name__}.training",
        "mdf",
        "Train the Mode-Decomposition Forecaster.",
        "labels release training --until 2024-07-01 --model NAME",
        after="ensemble",
    ),
]
