"""A reader for each file format. All but Sogou's give a `Sheet` of strings."""
