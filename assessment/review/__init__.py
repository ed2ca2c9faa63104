"""Expert review: the queue of questions, the answers, and audits."""
