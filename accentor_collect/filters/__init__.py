"""The five ranking signals, and the selection that combines them."""
