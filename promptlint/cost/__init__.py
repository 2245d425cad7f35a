"""What each prompt costs a month, and would cost after a fix."""
