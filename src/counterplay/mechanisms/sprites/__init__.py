"""The sprite classes. Importing this package registers them."""
