"""Tomorrow's purchases from a shop's behaviour log: the Tianchi mobile-recommendation task."""
