"""From folders, archives, tables and videos to their images."""
