"""From a class map to leaves, lesions, severity and grade."""
