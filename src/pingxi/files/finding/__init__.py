"""What the cells of a table or a JSON document hold, told from a sample of them."""
