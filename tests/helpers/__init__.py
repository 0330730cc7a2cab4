"""What the tests share: synthetic inputs, stand-in servers, and the means of a forger."""
