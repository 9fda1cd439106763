"""The optional process beside the browser: it watches the agents' folders, receives OTLP, and hands the tab bytes.

`service` puts the parts together. Its libraries are slow to load, so a command imports it only when it runs.
See docs/reference/companion.md.
"""
