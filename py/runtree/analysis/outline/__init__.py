"""A session in outline: what each of its turns was asked, did and cost."""
