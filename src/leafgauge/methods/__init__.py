"""Networks and losses, a folder for each method."""
