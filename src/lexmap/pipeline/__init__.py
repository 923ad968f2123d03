"""What drives several stages."""
