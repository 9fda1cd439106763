"""Many runs, grouped by the path that they took. docs/reference/compare.md gives the method."""
