"""Files at URLs, and what is shown of their addresses."""
