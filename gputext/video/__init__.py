"""What takes more than one frame of a video: subtitles, and redaction that does not flicker."""
