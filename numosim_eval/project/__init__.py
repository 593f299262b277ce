"""A project: one dataset, the detectors scored against it, and what the user has decided about them."""
