"""What files say about their pictures, whatever the format."""
