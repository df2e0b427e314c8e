"""From a log of events to sessions."""
