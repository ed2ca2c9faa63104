"""The site as a whole: its addresses, the pages that show several features, and the demo."""
