"""What the words of a rule or a trigger stand for, and which effects they match."""
