"""What any program needs: errors, checks, text, hashes and signals. Nothing here knows of robots."""
