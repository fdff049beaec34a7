"""Cases for every protocol, written on the neutral values."""
