"""What a change to the code does to each prompt, and to the bill."""
