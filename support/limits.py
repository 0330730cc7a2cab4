"""Bounds on input, far above real use, so that a broken file is refused before it fills memory."""

MIB = 1 << 20

LINE_BYTES = 8 * MIB
MANIFEST_BYTES = 64 * MIB
DOCUMENT_BYTES = 256 * MIB  # any other file that is parsed whole
TABLE_BYTES = 2048 * MIB  # one of a hub's tables
WRITTEN_BYTES = MIB  # TOML, YAML or a cell's list, whose parsers take far more memory than the text
NESTING = 64
XML_ELEMENTS = 1_000_000
JSON_VALUES = 10_000_000  # brackets and commas of JSON that is parsed whole
COLUMNS = 2_000
SHEETS = 200
ROW_CELLS = 16_384  # of one row of a sheet, empty ones included; Excel holds no more
WORKBOOK_BYTES = 16 * MIB  # unpacked, or EXPANSION times its size if that is more
CELLS = 20_000_000  # of one sheet
EMPTY_ROWS = 1_100_000  # more than the other rows of a table; a spreadsheet has 1,048,576
PROBLEMS = 1_000  # listed for one file
SKIPPED = 100_000  # bad records that --skip-invalid passes over
SEARCHES = 1_000  # of an outside agent, for one question
QUERY_CHARACTERS = 1_000  # of an agent's search
FORECAST_BYTES = MIB  # of one forecast from an outside agent
SURVEYED = 2_000_000  # papers that `terms` holds in memory
SHEET_ROWS = 10_000  # that `sample` draws
PACKINGS = 3  # a gzip within a tar within a gzip
ID_CHARACTERS = 200  # of a question's id or group
DOCUMENT_ID_CHARACTERS = 2_000  # a web address may serve as one
DOCUMENTS = 20_000_000  # of a question set; LINE_BYTES for one
CORPUS_PARTS = 10_000  # versions that add documents
OPTIONS = 1_000  # of one choice, or accepted answers of one text question
MARKERS = 20  # of `answer_after` or `output_after`
IMAGES_BYTES = 1024 * MIB  # of a question set; LINE_BYTES for one
PAGE_ENTRIES = 5_000  # submissions and receipts of one leaderboard
PAGE_BYTES = 1920 * MIB  # of the files in a page's zip
PAGE_ARCHIVE_BYTES = 2048 * MIB  # of that zip itself, with its headers
USUAL_PAIRS = 50  # entries of one board whose every paired difference is written out
ALL_PAIRS = 500  # the same, where that is asked for
QUANTILES = 1_000
SAMPLES = 100_000  # of one forecast
HUB_TASKS = 200_000  # that tasks.json gives one round
MAGNITUDE = 1e100  # of an answer or a quantile, so that no sum of squares overflows
HAND_IN_BYTES = 16 * MIB  # one entry of an inbox, packed or not
HAND_IN_FILES = 24
HAND_IN_PATH_BYTES = 400
HAND_INS_A_REQUEST = 5
FORM_ROWS = 50_000  # of a web form's export
OUTPUT_SHOWN = 2_000  # characters of a model's output that a page holds; they are its last
FACET_VALUES = 5_000  # places, subjects or the like among which a page's reader can choose
FORM_FIELDS = 2_000  # of the form on a page; a larger round gets only its blank spreadsheet
ROSTER_BYTES = 192 * MIB  # its entries together
KEY_BYTES = 64 * 1024  # of a file that `publish` searches for a private key
OWN_FILES = 100_000  # that a recipe has its release carry; DOCUMENT_BYTES in all
TAGS_COMPARED = 50  # by `publish`, for a version that the repository has already
TAGS_SEARCHED = 200  # by `verify`, for the release that a page names
REASON_CHARACTERS = 2_000  # of an amendment
MEMBERS = 100_000  # files in an archive

# A compressed file may always grow to DOCUMENT_BYTES, and beyond that to this multiple of its size.
EXPANSION = 100


def unpacked(size: int) -> int:
    return max(DOCUMENT_BYTES, EXPANSION * size)


def spell(size: int) -> str:
    return f"{size // MIB:,} MiB"
