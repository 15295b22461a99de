"""What can be said of a citation: a file for each finding, and the verdict that they add up to."""
