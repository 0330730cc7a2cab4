"""One submission, as people save it."""

import json

TREND, COMPARISON = "tools/forecast/trend/2024H1/saw", "tools/forecast/comparison/2024H1"
CLEAN = [
    {"id": TREND, "p_gain": 0.701},
    {"id": COMPARISON, "probabilities": {"saw": 0.25, "axe": 0.75}},
]
CSV = f"id,option,probability\n{TREND},gain,0.701\n{COMPARISON},saw,0.25\n{COMPARISON},axe,0.75\n"
SEMICOLONS = CSV.replace(",", ";").replace(".", ",")
SAME = {
    "bom and crlf": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode text": CSV.replace(",", "\t").encode("utf-16"),
    "windows-1252 title": ("Prévisions \u2013 2024\n\n" + CSV).encode("cp1252"),
    "semicolons and decimal commas": SEMICOLONS,
    "quoted decimal commas": CSV.replace("0.701", '"0,701"'),
    "header case and spacing": CSV.replace(
        "id,option,probability", " ID , Option ,PROBABILITY ,,"
    ).replace("gain", " Gain "),
    "empty rows": CSV.replace("\n", "\n,,\n\n"),
    "percent signs": SEMICOLONS.replace("0,701", "70,1\u00a0%").replace("0,25", "25%"),
    "both trend rows": CSV + f"{TREND},loss,0.299\n",
    "other columns": CSV.replace("\n", ",note\n"),
    "numbers as strings": "\n".join(map(json.dumps, CLEAN))
    .replace("0.701", '"0.701"')
    .replace("0.25", '"25%"'),
    "json array": json.dumps(CLEAN, indent=2).encode("utf-16"),
    "key case and other keys": "\n".join(json.dumps({"ID": 7} | row) for row in CLEAN).replace(
        "p_gain", "P Gain"
    ),
}
