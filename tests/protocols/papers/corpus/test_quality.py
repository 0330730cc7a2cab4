from datetime import date

import pytest
from helpers.releases import make_release, paper, read_rows, write_recipe, write_rows

import foreseal


def steady(months):
    """Papers on every other day of some months of 2023 and 2024, that many on each."""
    return [
        paper(
            f"{month}-{day}-{n}",
            f"{month}-{day:02}",
            "fruit apple pear plum fig tools " + ("saw axe" if n else ""),
            text_date=f"{month}-{day:02}",
        )
        for month, count in months.items()
        for day in range(1, 29, 2)
        for n in range(count)
    ]


MONTHS = {f"{year}-{month:02}": 2 for year in (2023, 2024) for month in range(1, 13)}


def built(tmp_path, papers):
    report = foreseal.build(
        write_recipe(tmp_path, papers, corpus={"from": "2023-01-01"}), tmp_path / "out"
    )
    return report, (tmp_path / "out/README.md").read_text()


def test_steady_sources_raise_no_warning(tmp_path):
    report, card = built(tmp_path, steady(MONTHS))
    assert (report.warnings, report.quality.months) == ((), dict.fromkeys(MONTHS, 28))
    assert "| 2024 |" + " 28 |" * 12 in card
    assert "| tools | 672 | 336 | 50% |  |" in card


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"2023-05": 0}, "No paper is dated 2023-04-28 to 2023-05-31"),
        ({"2024-12": 0}, "No paper is dated 2024-11-28 to 2024-12-31"),
        ({"2024-11": 8, "2024-12": 8}, "from 28 to 112 in 2024-11"),
        (
            {f"2024-{month:02}": 1 for month in range(1, 6)},
            "fewer than 30 covered papers, too few to trust, in tools",
        ),
    ],
)
def test_gaps_steps_and_thin_windows_are_in_the_report_and_on_the_card(change, words, tmp_path):
    report, card = built(tmp_path, steady(MONTHS | change))
    assert any(words in warning for warning in report.warnings)
    assert words in card


def test_a_date_after_the_month_of_its_id_is_noticed(tmp_path):
    dated = {
        "2301.00001": "2023-02-03",
        "2305.00001": "2023-02-01",
        "2301.00002": "2023-06-01",
        "cs/0601001": "2023-06-01",
    }
    report, _ = built(
        tmp_path, steady(MONTHS) + [paper(id, day, "fruit") for id, day in dated.items()]
    )
    assert report.warnings[0].startswith(
        "the date of 2 papers is well after the month of the arXiv id"
    )


def test_a_paper_that_was_announced_after_a_cutoff_is_noticed(tmp_path):
    report, _ = built(tmp_path, [*steady(MONTHS), paper("2407.09999", "2024-06-28", "fruit")])
    assert [each.unannounced for each in report.quality.revised] == [0, 1, 0]
    assert any(
        "1 paper dated before 2024-07-01 got an arXiv id" in each for each in report.warnings
    )


REVISED = [
    paper("before", "2023-08-01", "tools saw", text_date="2023-12-31"),
    paper("on", "2023-08-02", "tools axe hindsight", text_date="2024-01-01"),
    paper("long-after", "2023-08-03", "tools axe", text_date="2024-07-01"),
    paper("unknown", "2023-08-04", "tools saw"),
]


def test_text_from_after_each_cutoff_is_counted(tmp_path):
    report, card = built(tmp_path, REVISED)
    counts = [
        (each.cutoff, each.papers, each.revised, each.unknown) for each in report.quality.revised
    ]
    assert counts == [
        (date(2024, 1, 1), 4, 2, 1),
        (date(2024, 7, 1), 4, 1, 1),
        (date(2025, 1, 1), 4, 0, 1),
    ]
    assert "| 2024-01-01 | 4 | 2 | 1 |" in card


def test_excluding_revised_papers_is_as_if_they_were_not_there(cli, tmp_path):
    whole, without = (
        make_release(tmp_path / "a", REVISED),
        make_release(tmp_path / "b", REVISED[::3]),
    )
    search = ["saw hindsight", "--field", "tools", "--cutoff", "2024-01-01", "--json"]
    found = cli("search", whole, *search).json
    assert (
        found["results"]
        == cli("search", without, *search).json["results"]
        != cli("search", whole, *search, "--allow-later-text").json["results"]
    )
    for forecaster in ("search-count", "ewma"):
        run = ["--forecaster", forecaster, "--question", "tools/forecast/shares/2024H1", "-o"]
        for name, arguments in {
            "hidden": [whole],
            "absent": [without],
            "shown": [whole, "--allow-later-text"],
        }.items():
            assert cli("run", *arguments, *run, tmp_path / name).code == 0
        assert (
            read_rows(tmp_path / "hidden")
            == read_rows(tmp_path / "absent")
            != [
                {k: v for k, v in row.items() if k != "later_text"}
                for row in read_rows(tmp_path / "shown")
            ]
        )


@pytest.mark.parametrize(
    ("newest", "until"), [("2097-01-01", "2098-12-28"), ("2098-12-30", "2099-07-01")]
)
def test_resolve_refuses_stale_sources(newest, until, open_release, tmp_path):
    source = write_rows(tmp_path / "stale", [paper("newest", newest, "fruit fig")])
    with pytest.raises(foreseal.InputError, match="none is dated from"):
        foreseal.resolve(
            open_release, tmp_path / "next", sources=[source], until=until, version="2"
        )
