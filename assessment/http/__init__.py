"""What pages, the API and the admin share: middleware, downloads and limits."""
