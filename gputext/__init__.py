"""Find the text in images, on the GPU or the CPU, with no trained weights."""
