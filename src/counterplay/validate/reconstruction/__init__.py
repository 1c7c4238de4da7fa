"""What `diff` and `grade` share: setting one rule set beside another."""
