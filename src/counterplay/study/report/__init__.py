"""A study's results as tables, figures and one HTML page."""
