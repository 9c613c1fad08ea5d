"""The server's addresses, a file for each page."""
