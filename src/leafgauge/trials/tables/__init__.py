"""Tables as people save them, and the tables that we write for them."""
