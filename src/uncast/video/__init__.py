"""Video and time-lapses: a light that is steady from frame to frame."""
