# Runs the rounds from GitHub Actions. In advance.toml, put `releases` and `page` on the Hub and
# remove `inbox`, since this machine keeps nothing. Then add two secrets to the repository:
#   HF_TOKEN       a Hub token that may write to the dataset, the inbox and the Space
#   ORGANISER_KEY  the text of keys/organiser, the organiser's private SSH key
# and one variable:
#   FORESEAL       what pip should install, such as Foreseal's git URL at a fixed commit
name: advance

on:
  schedule:
    # Several runs must fall between each round's deadline and its close, since GitHub skips some.
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: advance

jobs:
  advance:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Foreseal
        env:
          FORESEAL: ${{ vars.FORESEAL }}
        run: pip install "${FORESEAL:?set the repository variable FORESEAL to the git URL or wheel to install}"
      - name: Put the organiser's key in place
        env:
          ORGANISER_KEY: ${{ secrets.ORGANISER_KEY }}
        run: |
          umask 077
          mkdir -p keys
          printf '%s\n' "$ORGANISER_KEY" > keys/organiser
      - name: Do whatever is due
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: foreseal advance advance.toml
