"""The whole store at a glance: a small rollup of each session, and their sum for some filters and days."""
