"""The analyses of runs and silver standards. Private: use the functions that `harmonizer` exports."""
