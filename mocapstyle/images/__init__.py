"""Motion as images: the network's input, and the pictures that users ask for."""
