"""A recipe with every kind of fault that `terms` warns of."""

from helpers.releases import paper, replace_in, write_recipe

MARKUP = "<img src=x onerror=alert(1)> &amp; #50%"
# Each kind with its anchor, in the report's order.
FAULTS = [
    ("other_sense", "fruit/apple/terms.1"),
    ("unlike_words", "fruit/apple/terms.3"),
    ("missed_spellings", "fruit/apple/terms.4"),
    ("misspelt", "fruit/apple/terms.5"),
    ("elsewhere", "fruit/apple/terms.6"),
    ("idle_not_term", "fruit/apple/not_terms.1"),
    ("misspelt", "fruit/apple/not_terms.2"),
    ("empty", "fruit/plum"),
    *[("unseen", f"fruit/plum/terms.{number}") for number in range(1, 8)],
    ("overlap", "fruit/pear"),
    ("unseen", "tools/terms.2"),
]


def write_faulty_recipe(folder):
    texts = ["fruit: a scaling law of pear"] * 12 + ["fruit: the case law of a court"] * 12
    texts += ["fruit contrast", "fruit contradiction", "fruit Schrödinger", "fruit Schrodinger"]
    texts += ["fruit hallucination", "orchard", f"tools axe saw {MARKUP} {'w' * 60}"]
    recipe = write_recipe(
        folder,
        [paper(f"p{n}", "2023-03-03", text) for n, text in enumerate(texts)],
        {"fruit": ["apple", "pear", "plum"], "tools": ["axe", "saw"]},
        {"tools": {"name": f"Tools {MARKUP}", "terms": ["tools", f"zz {MARKUP}"]}},
    )
    terms = '["law", "court", "contra*", "Schrödinger", "halucination", "orchard"]'
    book = folder / "codebooks/fruit.toml"
    replace_in(book, '["apple"]', f'{terms}\nnot_terms = ["xyz", "scalling law"]')
    replace_in(book, '["plum"]', f'["grpo", "rlvr", "orpo", "dapo", "kto", "mcp", "{"z" * 60}"]')
    return recipe
