"""How a leaderboard is shown: its web page with that page's data, its Markdown and its notebook view."""
