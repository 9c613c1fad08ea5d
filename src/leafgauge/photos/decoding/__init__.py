"""The steps of `photos.decode`, from a file's header to 8-bit sRGB pixels."""
