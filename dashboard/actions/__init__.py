"""What a page can do to a study. Each action takes a Request, and gives a Notice."""
