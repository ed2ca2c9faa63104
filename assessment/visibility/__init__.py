"""Who may see what. Pages, the API, downloads and jobs all ask here."""
