"""Many runs, grouped by the path that they took. docs/variants.md gives the method."""
