"""From the rows of a log to users: ids, texts and labels."""
