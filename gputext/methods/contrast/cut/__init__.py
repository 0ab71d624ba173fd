"""Which pixels are its ink? From the proposed lines to their components, words and scores."""
