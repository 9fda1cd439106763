"""What an export keeps back: credentials, or all content."""
