"""What is remembered, and when it is brought back."""
