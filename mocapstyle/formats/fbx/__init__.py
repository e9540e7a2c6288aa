"""Read FBX, by way of the ufbx library."""
