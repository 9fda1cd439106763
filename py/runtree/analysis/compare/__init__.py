"""Where two runs part: their steps aligned by what they did. docs/compare.md gives the method."""
