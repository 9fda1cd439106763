"""Where two runs part: their steps aligned by what they did. docs/reference/compare.md gives the method."""
