"""Arrays only: encodings, images, previews, lights, metrics and the correction."""
