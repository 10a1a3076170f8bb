"""The networks that recipes name. Each is registered in `settings.NETWORKS`."""
