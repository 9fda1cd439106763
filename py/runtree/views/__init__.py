"""Data in, HTML out. Each module sits beside the Jinja templates that it fills."""
