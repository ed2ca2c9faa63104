"""The lists that an organiser gives: valid concepts, equivalent concepts and scored documents."""
