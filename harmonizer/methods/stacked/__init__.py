"""Stacking: classifiers, trained on gold, that judge each span that some run proposes."""
