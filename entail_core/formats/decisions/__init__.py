"""Files to decisions. One file a format."""
