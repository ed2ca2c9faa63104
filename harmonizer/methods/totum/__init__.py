"""Totum and TotumID: a second-order CRF for each group, trained on gold."""
