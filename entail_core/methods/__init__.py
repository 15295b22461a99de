"""Each system has a file of its own. A method is fitted to labelled cases and gives a model."""
