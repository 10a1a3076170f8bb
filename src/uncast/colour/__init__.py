"""Colour science that knows nothing of images: spaces, curves, temperature and tone mapping."""
