"""Silver standards: building, correcting, publishing, viewing and downloading them."""
