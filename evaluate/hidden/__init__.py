"""A leaderboard on withheld answers, which tells little now and can be checked in full later."""
