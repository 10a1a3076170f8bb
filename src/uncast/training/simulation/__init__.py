"""Make new training images out of real ones: other lights and sensors, wrong balances, water and faded prints."""
