"""One module for each page, with a function for each of its addresses."""
