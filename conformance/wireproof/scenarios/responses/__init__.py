"""The cases of the Responses protocol alone."""
