"""Rules that hold for every protocol, written on the neutral values."""
