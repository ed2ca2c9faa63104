"""The file store, and the forms in which files are taken in and handed out."""
