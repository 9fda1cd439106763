"""Import, search and export, off the page's thread."""
