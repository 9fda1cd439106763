"""The stored rollups behind the overview. Writes mark them as stale, and they are made again when asked for."""
