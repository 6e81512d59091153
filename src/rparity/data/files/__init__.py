"""Reading users' files into frames with the values and types that R gives them."""
