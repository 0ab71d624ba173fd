"""The methods: their parameters, and their steps in order."""
