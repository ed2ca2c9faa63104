"""Who may see what, and which gold and documents are secret. Pages, the API and jobs all ask here."""
