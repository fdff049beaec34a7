from wireproof.cli import main

main(prog_name="wireproof")
