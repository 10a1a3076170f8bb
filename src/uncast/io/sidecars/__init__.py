"""Hand a white balance over to a photo editor, in the file that it reads beside the photo."""
