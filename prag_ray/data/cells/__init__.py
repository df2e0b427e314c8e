"""From a table's cells to what they mean: the rows chosen, whose ids, and when."""
