"""The pytest suite: `pytest --pyargs wireproof.suite`. One item for each case or recording."""
