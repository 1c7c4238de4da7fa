"""The effects. Importing this package registers them."""
