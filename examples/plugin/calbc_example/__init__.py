"""One calbc plug-in of each kind."""
