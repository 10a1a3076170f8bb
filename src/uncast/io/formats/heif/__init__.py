"""What HEIC and AVIF share. The new picture is grafted into the source's container, so all else in it stays."""
