"""The jobs that score runs, test their ranks, tell their teams and archive a round."""
