"""Which pixels are its ink? From the proposed lines to their parts, words and scores."""
