"""A round's gold: loading it, correcting it, and the baseline that learns from it."""
