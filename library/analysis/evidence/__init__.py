"""What is known about each book that says what it is about: its clues, and what a sentence model makes of it."""
