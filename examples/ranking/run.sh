#!/bin/sh
# From a recipe to a leaderboard, into the new folder $1. Install this package first.
set -eu
sample=$(dirname "$0")/sample out=$1

foreseal build "$sample/recipe.toml" -o "$out/release"
foreseal verify "$out/release"
foreseal run "$out/release" --forecaster no-skill -o "$out/no-skill.jsonl"
foreseal score "$out/release" "$sample/by-speed.csv"
python3 -I "$out/release/score.py" "$sample/by-speed.csv"
foreseal leaderboard "$out/release" "$sample/by-speed.csv" "$out/no-skill.jsonl" -o "$out/page"
