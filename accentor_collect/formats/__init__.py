"""One module for each corpus layout, and the reading and writing of files."""
