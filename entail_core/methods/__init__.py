"""One short file a system. A method is fitted to labelled cases and gives a model."""
