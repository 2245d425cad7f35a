"""What is known of a value without running the code, and the operations that every language shares."""
