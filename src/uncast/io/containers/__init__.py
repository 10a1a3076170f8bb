"""The structures that files are made of: segments, chunks, boxes and directories."""
