"""What describes a release to people and to loaders: its card, licence and Croissant."""
