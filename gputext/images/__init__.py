"""From one file or array to upright pixels."""
