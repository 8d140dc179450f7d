"""ACUTE-Eval studies: making the pairs, and reporting the votes."""
