"""The Notes pages. Every read and change goes through the same functions as the API."""
