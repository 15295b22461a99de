"""What can be said about a citation once it is scored."""
