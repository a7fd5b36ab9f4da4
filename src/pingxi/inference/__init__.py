"""From a saved model to answers: loading, the two runtimes, and whole files."""
