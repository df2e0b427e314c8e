"""What editors decide about the sentences: their record, their sheet, and their effect."""
