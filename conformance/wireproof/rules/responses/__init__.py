"""The rules of the Responses protocol alone."""
