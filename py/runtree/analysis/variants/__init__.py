"""Many runs, grouped by the path that they took. docs/compare.md gives the method."""
