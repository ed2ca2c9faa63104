"""What all formats share: files, archives, detection, alignment and stored tables. Private."""
