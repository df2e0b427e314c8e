"""What completes a basket, and what a customer orders next. No order of items counts here."""
