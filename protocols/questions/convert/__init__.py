"""Other projects' files, as a recipe of questions with its sources and submissions."""
