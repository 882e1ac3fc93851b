"""What a command must still compute, and what that will cost here."""
