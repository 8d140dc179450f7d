"""Assistants that learn from the dataset: SimpleTOD, SimpleTOD+, SOLOIST, Arranger, Rewriter."""
