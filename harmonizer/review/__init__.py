"""Expert review of a silver standard: questions, answers that win and teach, and an audit of its quality."""
