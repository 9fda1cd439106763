"""What the page may ask of the worker, and how requests and answers cross between them."""
